#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/cli/commands.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/progress.h"
#include "analyzer/frontend/tables/output.h"
#include "analyzer/query/ending.h"
#include "format/read/reader.h"

enum verdict {
    VERDICT_OK,
    VERDICT_DAMAGED,
    VERDICT_UNREADABLE,
    VERDICT_COUNT,
};

static const char *const verdict_words[] = {"ok", "damaged", "unreadable"};

struct finding {
    const char *name;
    enum verdict verdict;
    const struct trace_reader *reader; /* NULL if unreadable */
    const struct trace_problem *problems;
    size_t problem_count;
};

static bool read_through(struct trace_reader *reader, struct error *error)
{
    struct progress progress = progress_begin("checking");
    for (uint16_t count = 0; trace_next(reader); count++)
        if (count == 0)
            progress_show(&progress, trace_totals(reader)->bytes_read, trace_totals(reader)->bytes);
    progress_clear(&progress);
    return !trace_failed(reader, error);
}

static void print_lines(const struct finding *finding)
{
    if (!finding->reader)
        return;
    const struct trace_totals *totals = trace_totals(finding->reader);
    const struct trace_process *process = trace_process(finding->reader);
    text_print(stdout, finding->name);
    printf(": %s, %s event%s", verdict_words[finding->verdict],
           readable_exact((int64_t)totals->events).text, plural((int64_t)totals->events));
    if (totals->ring_path)
        printf(" (%s in its ring file)", readable_exact((int64_t)totals->recovered_events).text);
    printf("; the process %s\n", ending_describe(process->ending, process->exit_code).text);
    for (size_t i = 0; i < finding->problem_count; i++) {
        fputs(finding->problems[i].is_damage ? "  damage: " : "  note: ", stdout);
        text_print(stdout, finding->problems[i].message);
        putchar('\n');
    }
}

static const char *const columns[] = {"path",   "verdict", "ending",  "events", "recovered_events",
                                      "chunks", "bytes",   "problems"};

static void print_row(struct table *table, const struct finding *finding)
{
    table_text(table, finding->name);
    table_text(table, verdict_words[finding->verdict]);
    if (!finding->reader) {
        for (size_t column = 2; column < COUNT_OF(columns); column++)
            table_null(table);
        return;
    }
    const struct trace_totals *totals = trace_totals(finding->reader);
    table_text(table, ending_word(trace_process(finding->reader)->ending));
    table_integer(table, (int64_t)totals->events);
    table_integer(table, (int64_t)totals->recovered_events);
    table_integer(table, (int64_t)totals->chunks);
    table_integer(table, (int64_t)totals->bytes);
    char *problems = NULL;
    for (size_t i = 0; i < finding->problem_count; i++) {
        char *longer =
            memory_format("%s%s%s", i ? problems : "", i ? "; " : "", finding->problems[i].message);
        free(problems);
        problems = longer;
    }
    table_text(table, problems);
    free(problems);
}

static enum verdict check_file(const struct input_file *file, struct table *table)
{
    struct finding finding = {.name = file->name, .verdict = VERDICT_UNREADABLE};
    struct error error;
    struct trace_reader *reader = inputs_open_trace(file, &error);
    if (reader && read_through(reader, &error)) {
        finding.reader = reader;
        finding.verdict = VERDICT_OK;
        finding.problem_count = trace_problems(reader, &finding.problems);
        for (size_t i = 0; i < finding.problem_count; i++)
            if (finding.problems[i].is_damage)
                finding.verdict = VERDICT_DAMAGED;
    } else {
        command_fail(&error);
    }
    if (table)
        print_row(table, &finding);
    else
        print_lines(&finding);
    if (reader)
        trace_close(reader);
    return finding.verdict;
}

int command_check(int argc, char **argv)
{
    int format = TABLE_ALIGNED;
    const struct command_option options[] = {format_option(&format), {0}};
    const struct command_syntax syntax = {
        .name = "check",
        .operands = "TRACE...",
        .description = "Reads every event of each trace, or of each trace in a directory, and says "
                       "what is damaged or was lost. Exits with 1 if it finds damage. A killed "
                       "process's trace with its ring file is not damaged.",
        .options = options,
        .missing = "check needs a trace or a directory",
    };
    input_files traces;
    if (!inputs_list_traces(command_parse(&syntax, argc, argv), TRACES_TO_READ, &traces))
        return EXIT_UNUSABLE;

    struct table *table = NULL;
    if (format != TABLE_ALIGNED)
        table = table_begin(stdout, (enum table_format)format, columns, COUNT_OF(columns));
    size_t counts[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < traces.count; i++)
        counts[check_file(&traces.items[i], table)]++;
    if (table)
        table_end(table);
    else if (traces.count > 1)
        printf("%zu ok, %zu damaged, %zu unreadable\n", counts[VERDICT_OK], counts[VERDICT_DAMAGED],
               counts[VERDICT_UNREADABLE]);

    const size_t total = traces.count;
    input_files_free(&traces);
    if (counts[VERDICT_UNREADABLE] == total)
        return EXIT_UNUSABLE;
    return counts[VERDICT_OK] == total ? EXIT_DONE : EXIT_FINDING;
}

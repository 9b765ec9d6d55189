/* passtrace diff: what changed between two sides, and a gate for CI. */
#include "analyzer/base/memory.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/diff/output.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/measure_help.h"

#include <string.h>
#include <sys/resource.h>

enum {
    DEFAULT_LIMIT = 20,
    FORMAT_MARKDOWN = TABLE_JSON + 1,
};

typedef ARRAY(sqlite3 *) connections;
typedef ARRAY(struct finding) finding_list;

struct side {
    char *input;
    const char *run; /* the number or label of those to take; NULL for all */
};

/* Each run's connection holds a descriptor. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool open_side(struct side side, enum row_key by, connections *opened)
{
    struct runs runs;
    inputs_run = side.run;
    if (!inputs_list_runs((struct operands){(char *[]){side.input, NULL}, 1}, &runs))
        return false;
    for (sqlite3 *db; opened->count < runs.list.count &&
                      (db = inputs_open_run(&runs, opened->count,
                                            by == BY_STACK  ? NEED_STACKS
                                            : by == BY_FILE ? NEED_SPANS
                                                            : NEED_ROLL_UPS));)
        ARRAY_PUSH(opened, db);
    const bool complete = opened->count == runs.list.count;
    if (!complete && selection_is_set(&inputs_selection))
        command_say("that concerns %s; the selection applies to each run of both sides",
                    side.input);
    runs_free(&runs);
    return complete && opened->count > 0;
}

static void close_side(connections *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        sqlite3_close(runs->items[i]);
    ARRAY_FREE(runs);
}

/* One finding like `model` for each measure, which cuts `words` at its commas; NULL stands for the
 * default. */
static bool compare(const struct side *sides, struct diff_request request, char *words,
                    struct finding model, finding_list *findings)
{
    connections old = {0};
    connections new = {0};
    allow_many_descriptors();
    bool loaded = open_side(sides[0], request.by, &old) && open_side(sides[1], request.by, &new);
    for (bool is_first = true; loaded && (is_first || words); is_first = false) {
        struct error error;
        model.measure = request.measure =
            words ? strsep(&words, ",") : diff_default_measure(new.items[0], request.by, &error);
        loaded = request.measure &&
                 diff_load((struct diff_side){old.items, old.count},
                           (struct diff_side){new.items, new.count}, &request, &model.diff, &error);
        ARRAY_PUSH(findings, model);
        if (!loaded)
            command_fail(&error);
    }
    close_side(&old);
    close_side(&new);
    return loaded;
}

static void say_once(struct intern_table *said, const char *lead, const struct intern_table *texts)
{
    for (size_t i = 0; i < texts->texts.count; i++) {
        const size_t before = said->texts.count;
        if (intern(said, texts->texts.items[i].text, texts->texts.items[i].size) > before)
            command_say("%s%s", lead, texts->texts.items[i].text);
    }
}

static int report(const finding_list *findings, int format)
{
    struct intern_table said = {0};
    for (size_t i = 0; i < findings->count; i++) {
        say_once(&said, "names are compared without the prefix ",
                 &findings->items[i].diff.prefixes);
        say_once(&said, "warning: ", &findings->items[i].diff.warnings);
    }
    intern_free(&said);

    if (format == TABLE_ALIGNED || format == FORMAT_MARKDOWN)
        inputs_print_selection();
    if (format == TABLE_CSV || format == TABLE_JSON)
        findings_print_rows(findings->items, findings->count, (enum table_format)format);
    else
        for (size_t i = 0; i < findings->count; i++) {
            if (i > 0)
                putchar('\n');
            (format == FORMAT_MARKDOWN ? finding_print_markdown
                                       : finding_print_table)(&findings->items[i]);
        }
    command_flush();

    int status = EXIT_DONE;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].gate && !finding_say_verdict(&findings->items[i]))
            status = EXIT_FINDING;
    return status;
}

static int run(const struct side *sides, struct diff_request request, struct finding model,
               int format)
{
    char *words = request.measure ? memory_format("%s", request.measure) : NULL;
    finding_list findings = {0};
    const int status = compare(sides, request, words, model, &findings) ? report(&findings, format)
                                                                        : EXIT_UNUSABLE;
    for (size_t i = 0; i < findings.count; i++)
        diff_free(&findings.items[i].diff);
    ARRAY_FREE(&findings);
    free(words);
    return status;
}

int command_diff(int argc, char **argv)
{
    static const char *const formats[] = {"table", "csv", "json", "markdown", NULL};
    struct diff_request request = {0};
    struct side sides[2] = {0};
    int by = BY_NAME;
    int format = TABLE_ALIGNED;
    int64_t limit = -1;
    const char *fail_over = NULL;
    const char *floors = NULL;
    const struct command_option options[] = {
        {"by", 'b', .choice = &by, .choices = row_key_names,
         .help = "a row per name (default), per name and detail, per call path, per function, "
                 "line or stack, or per file of a build"},
        {"on", 0, "MEASURES", .text = &request.measure,
         .help = "what to compare, with commas between (default: total, or self-alloc for code)"},
        {"fail-over", 0, "PERCENT", .text = &fail_over,
         .help = "exit with 1 if a row grew by more than this, such as 10%"},
        {"ignore-below", 0, "AMOUNTS", .text = &floors,
         .help = "never fail a row that is smaller than this share of the whole, time, size or "
                 "count (default: " GATE_DEFAULT_FLOORS ")"},
        {"old-run", 0, "RUN", .text = &sides[0].run,
         .help = "take from OLD only the runs with this number or label"},
        {"new-run", 0, "RUN", .text = &sides[1].run, .help = "likewise from NEW"},
        {"strip-prefix", 0, "DIRS", .text = &request.prefixes,
         .help = "also take these off the paths in names; colons separate directories"},
        {"exact-names", 0, .flag = &request.exact_names,
         .help = "keep OCaml's stamps, Rust's hashes and each checkout's directory in names"},
        {"limit", 'n', "N", .number = &limit,
         .help = "show N rows, and those that fail; 0 for all (default: 20 for people; else all)"},
        {"format", 'f', .choice = &format, .choices = formats,
         .help = "for people (default), for programs, or for a pull request's comment"},
        SELECTION_OPTIONS,
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "diff",
        .operands = "OLD NEW",
        .description = "Shows what changed from OLD to NEW, largest change first. Where a side has "
                       "several runs, as from record --repeat, it compares medians and does not "
                       "fail on noise.\n\nOLD and NEW are each an INPUT. " INPUT_HELP,
        .options = options,
        .print_more_help = measures_print_help,
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    inputs_expect_measures(request.measure, (enum row_key)by);
    if (inputs.count != 2)
        return command_usage_error(&syntax, "diff needs two inputs, not %d", inputs.count);
    if (strcmp(inputs.words[0], "-") == 0 && strcmp(inputs.words[1], "-") == 0)
        return command_usage_error(&syntax, "only one side can be standard input");
    if (floors && !fail_over)
        return command_usage_error(&syntax, "--ignore-below needs --fail-over");
    struct gate gate;
    struct error error;
    if (fail_over && !gate_parse(fail_over, floors, &gate, &error))
        return command_usage_error(&syntax, "%s", error.message);

    if (limit < 0)
        limit = format == TABLE_CSV || format == TABLE_JSON ? 0 : DEFAULT_LIMIT;
    request.by = (enum row_key)by;
    const struct finding model = {.by = request.by,
                                  .gate = fail_over ? &gate : NULL,
                                  .gate_limit = fail_over,
                                  .limit = (size_t)limit};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        sides[i] = (struct side){inputs.words[i], sides[i].run ? sides[i].run : inputs_run};
    return run(sides, request, model, format);
}

/* OCaml's -dprofile and -dtimings: an indented tree for each run of the compiler. */
#include "analyzer/readers/reports/reader.h"

#include "analyzer/base/array.h"
#include "analyzer/base/saturate.h"

#include <string.h>

struct row {
    size_t indent;
    struct profile_cost cost;
    const char *name;
};

enum match {
    NO_ROW,
    DAMAGED_ROW,
    ROW,
};

struct open_pass {
    size_t indent;
    struct profile_cost cost;
    struct sink_total total;
};

struct report {
    struct text_input *input;
    ARRAY(struct open_pass) open;
    struct profile_cost whole; /* the sum of the top level */
    int64_t heap_mark;         /* what a dashed last column stands for */
    size_t root_indent;
};

static bool scan_dashes(const char **at)
{
    const char *start = after_blanks(*at);
    const size_t count = strspn(start, "-");
    if (count == 0 || start[count] != ' ')
        return false;
    *at = start + count;
    return true;
}

static bool scan_time(const char **at, int64_t *time)
{
    const char *point = *at + strspn(*at, "0123456789");
    return *point == '.' && strspn(point + 1, "0123456789") == 3 && starts_with(point + 4, "s ") &&
           scan_decimal(at, NS_PER_SECOND, time) && scan_text(at, "s");
}

static bool looks_like_time(const char *text)
{
    const size_t size = strspn(text, "0123456789,");
    return size > 4 && text[size - 4] == ',' && starts_with(text + size, "s ");
}

/* A dashed cell is too small to show, or in the last column unchanged. */
static enum match parse_row(const char *line, struct row *row)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", NULL};
    const char *at = after_blanks(line);
    if (!is_digit(*at) && *at != '-')
        return NO_ROW;
    *row = (struct row){.indent = (size_t)(at - line), .cost = profile_cost_unknown()};
    int64_t *cells = row->cost.of;
    cells[PROFILE_TIME] = 0;
    bool has_figure = scan_time(&at, &cells[PROFILE_TIME]);
    if (!has_figure && !scan_dashes(&at))
        return looks_like_time(at) ? DAMAGED_ROW : NO_ROW;
    int column = PROFILE_ALLOC;
    for (; column <= PROFILE_ABS_TOP_HEAP; column++) {
        if (scan_size(&at, units, &cells[column]))
            has_figure = true;
        else if (!scan_dashes(&at))
            break;
        else if (column != PROFILE_ABS_TOP_HEAP)
            cells[column] = 0;
    }
    row->name = after_blanks(at);
    if (!has_figure)
        return NO_ROW;
    const bool is_whole = column == PROFILE_ALLOC || column > PROFILE_ABS_TOP_HEAP;
    return is_whole && *row->name != '\0' ? ROW : DAMAGED_ROW;
}

/* Seconds before a word are common in logs, so a row of -dtimings needs a name of OCaml's. */
static bool is_sign(const char *line)
{
    struct row row;
    return parse_row(line, &row) == ROW &&
           (row.cost.of[PROFILE_ALLOC] >= 0 || strcmp(row.name, "other") == 0 ||
            strcmp(row.name, "typing") == 0 || strcmp(row.name, "generate") == 0);
}

static void close_passes(struct report *report, size_t indent)
{
    while (report->open.count > 0 && ARRAY_LAST(&report->open)->indent >= indent) {
        const struct open_pass *pass = &report->open.items[--report->open.count];
        sink_cost(report->input->thread, &pass->cost);
        sink_total_end(report->input->thread, &pass->total);
        if (pass->cost.of[PROFILE_ABS_TOP_HEAP] >= 0)
            report->heap_mark = pass->cost.of[PROFILE_ABS_TOP_HEAP];
    }
}

static void add_to_whole(struct report *report, const struct row *row)
{
    for (int column = PROFILE_TIME; column <= PROFILE_TOP_HEAP; column++) {
        int64_t *sum = &report->whole.of[column];
        if (*sum < 0)
            *sum = row->cost.of[column];
        else if (row->cost.of[column] >= 0)
            saturating_add(sum, row->cost.of[column]);
    }
}

static void end_run(struct report *report)
{
    text_run_cost(report->input, &report->whole);
    text_run_end(report->input);
    report->whole = profile_cost_unknown();
    report->heap_mark = -1;
}

static void add_row(struct report *report, struct row *row)
{
    close_passes(report, row->indent);
    const bool is_other = strcmp(row->name, "other") == 0;
    if (report->open.count == 0) {
        if (report->input->thread != NULL && row->indent < report->root_indent)
            text_fault(report->input, TEXT_CUT_REPORT,
                       "the rows before this one lack the start of their report");
        report->root_indent = row->indent;
        add_to_whole(report, row);
        if (is_other) {
            end_run(report);
            return;
        }
    } else {
        /* Where `other` is not printed, it is too small to show. */
        struct sink_total *parent = &ARRAY_LAST(&report->open)->total;
        parent->self_dur = is_other ? row->cost.of[PROFILE_TIME] : 0;
        if (parent->alloc_bytes >= 0)
            parent->self_alloc_bytes = is_other ? row->cost.of[PROFILE_ALLOC] : 0;
        if (is_other)
            return;
    }
    if (row->cost.of[PROFILE_ABS_TOP_HEAP] < 0)
        row->cost.of[PROFILE_ABS_TOP_HEAP] = report->heap_mark;
    text_pass_begin(report->input, text_thread(report->input), row->name, NULL);
    const struct sink_total total = {.dur = row->cost.of[PROFILE_TIME],
                                     .self_dur = -1,
                                     .alloc_bytes = row->cost.of[PROFILE_ALLOC],
                                     .self_alloc_bytes = -1};
    ARRAY_PUSH(&report->open, (struct open_pass){row->indent, row->cost, total});
}

static void parse(struct text_input *input)
{
    struct report report = {.input = input, .whole = profile_cost_unknown(), .heap_mark = -1};
    for (const char *line; (line = lines_next(input->lines)) != NULL;) {
        struct row row;
        const enum match match = parse_row(line, &row);
        if (match == ROW)
            add_row(&report, &row);
        else if (match == DAMAGED_ROW)
            text_fault(input, TEXT_BAD_ROW,
                       "expected a time such as 0.123s, three sizes or none, and a name");
    }
    close_passes(&report, 0);
    if (input->thread != NULL) {
        text_fault(input, TEXT_CUT_REPORT, "the report ends without its last row, `other`");
        end_run(&report);
    }
    ARRAY_FREE(&report.open);
}

TEXT_FORMAT(ocaml, "ocaml", "cpu", is_sign, parse);

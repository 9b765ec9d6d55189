/* rustc's -Ztime-passes, as text or JSON. Passes nest and run at once, and nothing says how. So
 * those whose place is known go under `total`, and the others count towards no whole. */
#include "analyzer/readers/reports/reader.h"

#include "analyzer/base/memory.h"
#include "analyzer/readers/reports/prefix.h"

#include <string.h>
#include <yajl/yajl_tree.h>

enum {
    MEGABYTE = 1000000
};

struct row {
    char *name;
    int64_t dur;
    int64_t rss_start; /* -1 if not given */
    int64_t rss_end;
    int64_t rss_delta; /* in text, rounded by itself */
    int place;
    bool is_placed;
};

typedef ARRAY(struct row) row_list;

struct log {
    row_list rows;     /* of the current report */
    uint64_t seen;     /* a bit for each of `places` in those */
    bool lacked_total; /* the report before */
};

/* Passes of the main thread that follow one another inside the same parent in every version. */
static const struct {
    const char *name;
    const char *parent;
} places[] = {
    {"parse_crate", "total"},
    {"macro_expand_crate", "total"},
    {"expand_crate", "macro_expand_crate"},
    {"resolve_crate", "total"},
    {"finalize_imports", "resolve_crate"},
    {"late_resolve_crate", "resolve_crate"},
    {"misc_checking_1", "total"},
    {"type_check_crate", "total"},
    {"coherence_checking", "type_check_crate"},
    {"MIR_borrow_checking", "total"},
    {"MIR_effect_checking", "total"},
    {"misc_checking_3", "total"},
    {"lint_checking", "misc_checking_3"},
    {"generate_crate_metadata", "total"},
    {"codegen_crate", "total"},
    {"codegen_to_LLVM_IR", "codegen_crate"},
    {"finish_ongoing_codegen", "total"},
    {"link_crate", "total"},
    {"link_binary", "link_crate"},
    {"run_linker", "link_binary"},
    /* Their names before 2020. */
    {"parsing", "total"},
    {"expansion", "total"},
    {"name resolution", "total"},
    {"type collecting", "total"},
    {"coherence checking", "total"},
    {"wf checking", "total"},
    {"item-types checking", "total"},
    {"item-bodies checking", "total"},
    {"borrow checking", "total"},
    {"MIR borrow checking", "total"},
    {"lint checking", "total"},
    {"translation", "total"},
    {"codegen", "total"},
    {"linking", "total"},
};

static bool scan_megabytes(const char **at, int64_t *bytes)
{
    return scan_decimal(at, MEGABYTE, bytes) && scan_text(at, "MB");
}

static bool scan_resident(const char **at, struct row *row)
{
    /* Where one of the two sizes could not be had. */
    if (scan_text(at, " start:"))
        return scan_megabytes(at, &row->rss_start);
    if (scan_text(at, " end:"))
        return scan_megabytes(at, &row->rss_end);
    if (!scan_text(at, ":") || !scan_megabytes(at, &row->rss_end))
        return false;
    /* Before 2021 there is only the size at the end. */
    if (!scan_word(at, "->"))
        return true;
    row->rss_start = row->rss_end;
    if (!scan_megabytes(at, &row->rss_end) || !scan_word(at, "("))
        return false;
    const bool falls = !scan_word(at, "+") && scan_word(at, "-");
    if (!scan_megabytes(at, &row->rss_delta))
        return false;
    row->rss_delta = falls ? -row->rss_delta : row->rss_delta;
    return scan_text(at, ")");
}

static bool parse_text(const char *at, struct row *row)
{
    if (!scan_decimal(&at, NS_PER_SECOND, &row->dur) ||
        (scan_text(&at, "; rss") ? !scan_resident(&at, row) : *at != '\t') ||
        *after_blanks(at) == '\0' || scan_find(at, "time:", ':') != NULL ||
        scan_find(at, "MB", 'M') != NULL)
        return false;
    row->name = memory_format("%s", after_blanks(at));
    return true;
}

static int64_t number_at(yajl_val object, const char *key, int64_t unit)
{
    yajl_val number = yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_number);
    const char *at = number != NULL ? YAJL_GET_NUMBER(number) : "";
    int64_t value = 0;
    return scan_decimal(&at, unit, &value) && *at == '\0' ? value : -1;
}

static bool parse_json(const char *text, struct row *row)
{
    /* Rows are flat and whole. yajl would recurse on a nested one, and leak a cut one. */
    if (strpbrk(text + 1, "{[") != NULL || text[strlen(text) - 1] != '}')
        return false;
    yajl_val object = yajl_tree_parse(text, NULL, 0);
    yajl_val pass = yajl_tree_get(object, (const char *[]){"pass", NULL}, yajl_t_string);
    row->dur = number_at(object, "time", NS_PER_SECOND);
    row->rss_start = number_at(object, "rss_start", 1);
    row->rss_end = number_at(object, "rss_end", 1);
    row->rss_delta = row->rss_end - row->rss_start;
    if (pass != NULL && row->dur >= 0)
        row->name = memory_format("%s", pass->u.string);
    yajl_tree_free(object);
    return row->name != NULL;
}

/* Where rustc cannot learn its size, a row looks like any tool's, but for its name. */
static bool is_sign(const char *line)
{
    return scan_word(&line, "time:") &&
           (strstr(line, "; rss") != NULL || strstr(line, "\tmacro_expand_crate") != NULL ||
            strstr(line, "\titem-bodies checking") != NULL ||
            (*after_blanks(line) == '{' && strstr(line, "\"pass\"")));
}

static const char *own_text(const char *line)
{
    const char *start = scan_find(line, "time:", ':');
    if (start == NULL || start == after_blanks(line) || is_sign(start))
        return start;
    return strchr(start, '\t') != NULL && after_blanks(prefix_guess(line, start + 1)) == start
               ? start
               : NULL;
}

/* The caller frees the name. */
static bool parse_row(const char *at, struct row *row)
{
    *row = (struct row){.rss_start = -1, .rss_end = -1};
    if (!scan_word(&at, "time:"))
        return false;
    at = after_blanks(at);
    return *at == '{' ? parse_json(at, row) : parse_text(at, row);
}

/* Its index in `places`, or -1. */
static int place_of(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(places); index++)
        if (*places[index].name == *name && strcmp(places[index].name, name) == 0)
            return (int)index;
    return -1;
}

static bool lies_in(const struct row *row, const char *parent)
{
    return row->place >= 0 && strcmp(places[row->place].parent, parent) == 0;
}

static struct profile_cost cost_of(const struct row *row)
{
    struct profile_cost cost = profile_cost_unknown();
    cost.of[PROFILE_TIME] = row->dur;
    return cost;
}

static void begin_pass(struct text_input *input, struct sink_track *track, const struct row *row)
{
    text_pass_begin(input, track, row->name, NULL);
    if (row->rss_start >= 0)
        text_number_arg(input, track, "rss_start", row->rss_start);
    if (row->rss_end < 0)
        return;
    text_number_arg(input, track, "rss_end", row->rss_end);
    if (row->rss_start >= 0)
        text_number_arg(input, track, "rss_delta", row->rss_delta);
    sink_count(track, text_name(input, "rss_bytes"), SINK_PEAK, row->rss_end);
}

/* A pass is printed after its children, which therefore lie from `first` up to it.
 * NOLINTNEXTLINE(misc-no-recursion): no deeper than `places` */
static void add_tree(struct text_input *input, struct row *first, struct row *row)
{
    begin_pass(input, input->thread, row);
    row->is_placed = true;
    for (struct row *child = first; child < row; child++) {
        if (lies_in(child, row->name)) {
            add_tree(input, first, child);
            first = child + 1;
        }
    }
    const struct profile_cost cost = cost_of(row);
    text_pass_end(input->thread, &cost);
}

/* Empties the rows, of which the last is `total` if the report is whole. */
static void add_report(struct text_input *input, row_list *rows, bool is_whole)
{
    if (is_whole) {
        const struct profile_cost cost = cost_of(ARRAY_LAST(rows));
        add_tree(input, rows->items, ARRAY_LAST(rows));
        text_run_cost(input, &cost);
    }
    struct sink_track *others = NULL;
    for (struct row *row = rows->items; row < rows->items + rows->count; row++) {
        if (!row->is_placed) {
            const struct profile_cost cost = cost_of(row);
            others = others != NULL ? others : sink_side_track_begin(input->thread, "passes");
            begin_pass(input, others, row);
            text_pass_end(others, &cost);
        }
        free(row->name);
    }
    if (others != NULL)
        sink_track_end(others, SINK_UNKNOWN);
    rows->count = 0;
    text_run_end(input);
}

/* Before 2018 there is no `total`, and the main passes are the whole. */
static bool ends_without_total(const row_list *rows)
{
    return rows->count > 0 && strcmp(ARRAY_LAST(rows)->name, "linking") == 0;
}

static void add_report_without_total(struct text_input *input, row_list *rows)
{
    for (struct row *row = rows->items; row < rows->items + rows->count; row++)
        if (lies_in(row, "total"))
            add_tree(input, row, row);
    add_report(input, rows, false);
}

static void add_row(struct text_input *input, struct log *log, struct row row)
{
    _Static_assert(COUNT_OF(places) <= 64, "a bit for each");
    row_list *rows = &log->rows;
    if (strcmp(row.name, "parsing") == 0 && ends_without_total(rows)) {
        add_report_without_total(input, rows);
        log->lacked_total = true;
    }
    log->seen = rows->count > 0 ? log->seen : 0;
    row.place = place_of(row.name);
    if (lies_in(&row, "total")) {
        /* Old versions check lints both early and late. */
        if ((log->seen >> row.place & 1) != 0 && strcmp(row.name, "lint checking") != 0)
            text_fault(input, TEXT_MIXED_REPORTS, "a main pass comes twice in one report");
        log->seen |= UINT64_C(1) << row.place;
    }
    text_thread(input);
    ARRAY_PUSH(rows, row);
    if (strcmp(row.name, "total") != 0)
        return;
    if (log->lacked_total)
        text_fault(input, TEXT_MIXED_REPORTS, "this report has a `total`, but the one before none");
    log->lacked_total = false;
    add_report(input, rows, true);
}

static void parse(struct text_input *input)
{
    struct log log = {0};
    lines_follow_steps(input->lines);
    for (const char *line; (line = lines_next(input->lines)) != NULL;) {
        struct row row;
        if (parse_row(line, &row))
            add_row(input, &log, row);
        else if (is_sign(line) || scan_find(line, "MB)\t", '\t') != NULL)
            text_fault(input, TEXT_BAD_ROW,
                       "expected seconds such as 0.123, resident sizes and a pass");
    }
    if (ends_without_total(&log.rows)) {
        add_report_without_total(input, &log.rows);
    } else if (log.rows.count > 0) {
        text_fault(input, TEXT_CUT_REPORT, "the report ends without its last row, `total`");
        add_report(input, &log.rows, false);
    }
    ARRAY_FREE(&log.rows);
}

TEXT_FORMAT(rustc, "rustc", "wall", is_sign, parse, .own_text = own_text);

/* GHC's -ddump-timings: "PASS [Module]: alloc=BYTES time=MILLISECONDS". And its -v:
 * "!!! PASS [Module]: finished in 1.23 milliseconds, allocated 4.567 megabytes". */
#include "analyzer/readers/reports/reader.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/readers/reports/prefix.h"

#include <string.h>

enum {
    MEBIBYTE = 1 << 20,
    VERBOSE_ALLOC_STEP = MEBIBYTE / 1000,
    MAX_NAME_SIZE = 4096,
    MAX_ROWS_BACK = 8,
};

static const char figures_start[] = ": alloc=";
static const char verbose_start[] = "!!! ";
static const char verbose_figures_start[] = ": finished in ";

struct verbose_row {
    uint32_t name;  /* with its module; 0 once a dumped row has replaced it */
    size_t earlier; /* 1 + the index of the row before it with that name, or 0 */
    int64_t dur;
    int64_t alloc_bytes;
};

/* With both options each pass is printed twice, first by -v and then more exactly. So the rows of
 * -v wait for the end. */
struct log {
    struct text_input *input;
    char *name_start;   /* of a name that goes on in the next line, or NULL */
    bool had_flush_row; /* the latest dumped one was not indented */
    struct intern_table names;
    ARRAY(size_t) latest; /* by name, as `earlier` */
    ARRAY(struct verbose_row) rows;
};

static bool parse_figures(const char *at, struct profile_cost *cost)
{
    *cost = profile_cost_unknown();
    return scan_text(&at, figures_start) && scan_integer(&at, &cost->of[PROFILE_ALLOC]) &&
           scan_word(&at, "time=") &&
           scan_decimal(&at, NS_PER_MILLISECOND, &cost->of[PROFILE_TIME]) && *at == '\0';
}

static bool parse_verbose_figures(const char *at, struct verbose_row *row)
{
    return scan_text(&at, verbose_figures_start) &&
           scan_decimal(&at, NS_PER_MILLISECOND, &row->dur) &&
           scan_word(&at, "milliseconds, allocated") &&
           scan_decimal(&at, MEBIBYTE, &row->alloc_bytes) && scan_word(&at, "megabytes") &&
           *at == '\0';
}

/* A name may hold colons, but the figures hold none. */
static bool is_sign(const char *line)
{
    const char *colon = strrchr(line, ':');
    struct profile_cost cost;
    struct verbose_row row;
    return colon != NULL && (parse_figures(colon, &cost) || parse_verbose_figures(colon, &row));
}

static const char *own_text(const char *line)
{
    const char *start = scan_find(line, verbose_start, '!');
    if (start != NULL)
        return start;
    const char *colon = strrchr(line, ':');
    if (colon == NULL || !starts_with(colon, figures_start))
        return NULL;
    /* A dumped row shows where it starts only by a name that every run has. */
    static const char *const names[] = {"initializing ", "Chasing dependencies", "Parser [",
                                        "Simplifier ["};
    for (size_t index = 0; start == NULL && index < COUNT_OF(names); index++)
        start = scan_find(line, names[index], *names[index]);
    /* Another job's figures are no prefix. */
    const bool is_mixed = start != NULL && (scan_find(line, "alloc=", '=') < start ||
                                            scan_find(line, "time=", '=') == NULL ||
                                            scan_find(line, "time=", '=') < start);
    return is_mixed ? NULL : start;
}

/* Cuts " [Module]" from the end of the name. NULL if it has none. */
static const char *take_module(char *name)
{
    char *open = strrchr(name, '[');
    char *close = strrchr(name, ']');
    if (open == NULL || open == name || open[-1] != ' ' || close == NULL || close[1] != '\0')
        return NULL;
    open[-1] = '\0';
    *close = '\0';
    return open + 1;
}

static void add_pass(struct text_input *input, char *name, const struct profile_cost *cost)
{
    const char *module = take_module(name);
    text_pass_begin(input, text_thread(input), name, module);
    text_pass_end(input->thread, cost);
}

/* Parts of two rows make a name that has figures, a second module, or a bracket alone. */
static bool is_spoiled(const char *name)
{
    int open = 0;
    int modules = 0;
    for (const char *at = name; (at = strpbrk(at, "(){}[]")) != NULL && open >= 0; at++) {
        open += *at == '(' || *at == '{' || *at == '[' ? 1 : -1;
        modules += *at == ']' && open == 0;
    }
    return open != 0 || modules > 1 || *name == '[' || *name == '\0' ||
           scan_find(name, "]:", ':') != NULL || scan_find(name, "alloc=", '=') != NULL ||
           scan_find(name, "time=", '=') != NULL;
}

static void drop_verbose_twin(struct log *log, const char *name, const struct profile_cost *cost)
{
    const uint32_t id = log->rows.count > 0 ? intern_find(&log->names, name, strlen(name)) : 0;
    size_t next = id != 0 ? log->latest.items[id] : 0;
    for (int count = 0; next != 0 && count < MAX_ROWS_BACK; count++) {
        struct verbose_row *row = &log->rows.items[next - 1];
        if (row->name != 0 &&
            llabs(row->alloc_bytes - cost->of[PROFILE_ALLOC]) <= VERBOSE_ALLOC_STEP) {
            row->name = 0;
            return;
        }
        next = row->earlier;
    }
}

static void add_dumped_row(struct log *log, char *line)
{
    char *colon = strrchr(line, ':');
    struct profile_cost cost;
    const bool has_figures = colon != NULL && parse_figures(colon, &cost);
    if (has_figures) {
        line += after_blanks(prefix_guess(line, colon)) - line;
        *colon = '\0';
    }
    if (!has_figures || is_spoiled(line)) {
        text_fault(log->input, TEXT_BAD_ROW, "expected figures such as alloc=1024 time=1.234");
        return;
    }
    drop_verbose_twin(log, line, &cost);
    add_pass(log->input, line, &cost);
}

static void add_verbose_row(struct log *log, char *text)
{
    char *colon = strrchr(text, ':');
    struct verbose_row row = {0};
    const bool has_figures = parse_verbose_figures(colon, &row);
    *colon = '\0';
    if (!has_figures || is_spoiled(text) || strpbrk(text, "!*") != NULL ||
        strstr(text, " megabytes") != NULL) {
        text_fault(log->input, TEXT_BAD_ROW,
                   "expected figures such as 1.23 milliseconds, allocated 4.567 megabytes");
        return;
    }
    row.name = intern(&log->names, text, strlen(text));
    ARRAY_RESERVE(&log->latest, (size_t)row.name + 1);
    row.earlier = log->latest.items[row.name];
    ARRAY_PUSH(&log->rows, row);
    log->latest.items[row.name] = log->rows.count;
}

/* A long name goes on in indented lines. */
static void add_verbose_line(struct log *log, const char *part)
{
    char *text = log->name_start != NULL ? memory_format("%s %s", log->name_start, part)
                                         : memory_format("%s", part);
    free(log->name_start);
    log->name_start = NULL;
    if (strstr(part, verbose_figures_start) != NULL)
        add_verbose_row(log, text);
    else if (strlen(text) <= MAX_NAME_SIZE)
        log->name_start = memory_format("%s", text);
    free(text);
}

static void parse_line(struct log *log, char *line)
{
    const char *at = after_blanks(line);
    const bool is_indented = at != line;
    if (scan_text(&at, verbose_start)) {
        if (log->name_start != NULL && strchr(log->name_start, '(') != NULL)
            text_fault(log->input, TEXT_MIXED_REPORTS, "a row starts inside another's name");
        free(log->name_start);
        log->name_start = NULL;
        add_verbose_line(log, at);
    } else if (scan_find(at, figures_start, '=') != NULL || starts_with(at, "alloc=")) {
        if (at == line + 1 && log->had_flush_row)
            text_fault(log->input, TEXT_MIXED_REPORTS, "a row starts in the middle of its name");
        log->had_flush_row = !is_indented;
        add_dumped_row(log, line + (at - line));
    } else if (log->name_start != NULL && is_indented) {
        if (strstr(log->name_start, at) != NULL)
            text_fault(log->input, TEXT_MIXED_REPORTS, "a name has one part twice");
        add_verbose_line(log, at);
    } else if (scan_find(at, "milliseconds, allocated", ',') != NULL) {
        text_fault(log->input, TEXT_BAD_ROW, "it lacks its start; parallel jobs may be mixed");
    }
}

static void parse(struct text_input *input)
{
    struct log log = {.input = input};
    for (char *line; (line = lines_next(input->lines)) != NULL;)
        parse_line(&log, line);
    for (size_t index = 0; index < log.rows.count; index++) {
        const struct verbose_row *row = &log.rows.items[index];
        if (row->name == 0)
            continue;
        struct profile_cost cost = profile_cost_unknown();
        cost.of[PROFILE_TIME] = row->dur;
        cost.of[PROFILE_ALLOC] = row->alloc_bytes;
        char *name = memory_format("%s", intern_text(&log.names, row->name));
        add_pass(input, name, &cost);
        free(name);
    }
    free(log.name_start);
    intern_free(&log.names);
    ARRAY_FREE(&log.latest);
    ARRAY_FREE(&log.rows);
}

TEXT_FORMAT(ghc, "ghc", "cpu", is_sign, parse, .own_text = own_text, .is_told_with_prefix = true);

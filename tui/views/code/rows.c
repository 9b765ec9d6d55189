#include "tui/views/code/rows.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "analyzer/base/memory.h"
#include "analyzer/disasm/find.h"
#include "analyzer/disasm/listing.h"
#include "tui/views/memory/rows.h"

enum {
    MAX_SOURCE_MIB = 16,
    TAB_WIDTH = 4,
    NANOSECONDS_PER_SECOND = 1000000000,
};

/* It has only the measure and its companion. */
static struct code_row costly_row(const struct measure *measure, int64_t cost,
                                  int64_t companion_cost)
{
    struct code_row row = {.costs = cost > 0 || companion_cost > 0};
    for (size_t i = 0; i < COUNT_OF(row.figures); i++)
        row.figures[i] = QUERY_UNKNOWN;
    row.figures[measure_figure(measure)] = cost;
    row.figures[measure_figure(measure_companion(measure))] = companion_cost;
    return row;
}

static void add_line(struct code_rows *rows, const char *file, int64_t number, const char *text)
{
    struct writing writing;
    FILE *out = writing_begin(&writing);
    fprintf(out, number > 0 ? "%4" PRId64 "  " : "   ?  ", number);
    for (int column = 0; *text != '\0' && *text != '\n' && strcmp(text, "\r\n") != 0; text++) {
        if (*text == '\t')
            column += fprintf(out, "%*s", TAB_WIDTH - column % TAB_WIDTH, "");
        else
            column += fputc(*text, out) != EOF;
    }
    ARRAY_PUSH(&rows->rows,
               (struct code_row){.text = keep_text(&rows->texts, writing_end(&writing)),
                                 .file = file,
                                 .line = number});
}

static bool read_source(struct code_rows *rows, const struct function_code *code)
{
    struct stat status;
    if (code->file == NULL)
        return error_set(&rows->warning, "Its source is unknown: build it with -g.");
    if (stat(code->file, &status) != 0)
        return error_set(&rows->warning, "The source cannot be read: %s.", strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_MIB << 20)
        return error_set(&rows->warning, "The source is no plain file of at most %d MiB.",
                         MAX_SOURCE_MIB);
    FILE *file = fopen(code->file, "re");
    if (file == NULL)
        return error_set(&rows->warning, "The source cannot be read: %s.", strerror(errno));
    char *text = NULL;
    for (size_t capacity = 0; getline(&text, &capacity, file) > 0;)
        add_line(rows, code->file, (int64_t)rows->rows.count + 1, text);
    free(text);
    fclose(file);
    if (code->recorded_at != QUERY_UNKNOWN &&
        status.st_mtime > code->recorded_at / NANOSECONDS_PER_SECOND)
        error_set(&rows->warning, "The source is newer than the recording: lines may have moved.");
    return true;
}

bool code_rows_of_source(struct code_rows *rows, const struct function_code *code, int64_t line)
{
    const bool has_source = read_source(rows, code);
    const int64_t length = (int64_t)rows->rows.count;
    rows->heading = "line";
    for (size_t i = 0; i < code->lines.count; i++) {
        const struct costly_line *found = &code->lines.items[i];
        const bool in_file = found->line > 0 && found->line <= length;
        if (!in_file)
            add_line(rows, code->file, found->line,
                     found->line > 0 ? "(no text)" : "(line unknown)");
        struct code_row *row =
            in_file ? &rows->rows.items[found->line - 1] : ARRAY_LAST(&rows->rows);
        row->costs = true;
        row->is_start = found->line == line;
        row->style = STYLE_STRONG;
        memcpy(row->figures, found->figures, sizeof row->figures);
    }
    return has_source;
}

static void add_listed(struct code_rows *rows, const struct listing_row *listed,
                       const struct function_code *code)
{
    struct code_row row = costly_row(code->measure, listed->cost, listed->companion_cost);
    row.text = keep_text(&rows->texts,
                         listed->is_source
                             ? memory_format("%s:%" PRIu32 "  %s", basename(listed->file),
                                             listed->line, listed->text)
                             : memory_format("  %" PRIx64 "  %s", listed->address, listed->text));
    row.file = listed->file;
    row.line = listed->line;
    row.is_start = !listed->is_source && listed->end == (uint64_t)code->return_address;
    row.style = listed->is_source ? STYLE_ACCENT : row.costs ? STYLE_STRONG : STYLE_PLAIN;
    ARRAY_PUSH(&rows->rows, row);
}

bool code_rows_of_machine(struct code_rows *rows, const struct function_code *code,
                          struct resolver *resolver, sqlite3 *db)
{
    if (code->module == NULL)
        return error_set(&rows->warning, "The trace does not say where its machine code is.");
    struct resolver_module *module = resolver_module(resolver, code->module, code->build_id);
    if (resolver_problem(module) != NULL)
        return error_set(&rows->warning, "%s", resolver_problem(module));
    const struct function_symbol *function =
        module_function_at(module, (uint64_t)code->return_address - 1);
    if (function == NULL)
        return error_set(&rows->warning, "It has no symbol: %s was stripped.",
                         basename(code->module));
    const struct function_symbol *cold = disasm_cold_part(module, function);
    listing listed = {0};
    const bool decoded = listing_add(&listed, module, function, &rows->warning) &&
                         (cold == NULL || listing_add(&listed, module, cold, &rows->warning)) &&
                         listing_annotate(&listed, module, db, code->measure, &rows->warning);
    for (size_t i = 0; decoded && i < listed.count; i++)
        add_listed(rows, &listed.items[i], code);
    listing_free(&listed);
    const char *host = module_function_start(module, function).function;
    rows->heading = strcmp(host, code->function) == 0
                        ? "machine code"
                        : keep_text(&rows->texts, memory_format("machine code of %s", host));
    return decoded;
}

static int compare_costs(const void *left, const void *right, void *figure)
{
    const enum figure by = *(const enum figure *)figure;
    const struct code_row *a = left;
    const struct code_row *b = right;
    const int order = figure_order(a->figures[by], b->figures[by], false);
    return order != 0 ? order : strcmp(a->text, b->text);
}

static void add_neighbours(struct code_rows *rows, const struct ranking *neighbours,
                           const struct function_code *code, bool callers)
{
    const struct measure *companion = measure_companion(code->measure);
    enum figure figure = measure_figure(code->measure);
    const size_t first = rows->rows.count;
    for (size_t i = 0; i < neighbours->count; i++) {
        const int64_t *costs = neighbours->rows[i].cost.figures;
        if (measure_is_sampled(code->measure) && costs[FIGURE_OTHER] <= 0)
            continue;
        struct code_row row = costly_row(
            code->measure, costs[measure_total_slot(code->measure)],
            measure_is_rolled_up(companion) ? costs[measure_total_slot(companion)] : QUERY_UNKNOWN);
        row.text = row.function =
            keep_text(&rows->texts, memory_format("%s", neighbours->rows[i].name));
        row.costs = true;
        ARRAY_PUSH(&rows->rows, row);
    }
    if (rows->rows.count > first)
        qsort_r(rows->rows.items + first, rows->rows.count - first, sizeof(struct code_row),
                compare_costs, &figure);
    for (size_t i = first; i < rows->rows.count; i++) {
        struct code_row *row = &rows->rows.items[i];
        row->text = keep_text(&rows->texts,
                              memory_format("%s  %s", callers ? "from" : "into", row->function));
    }
}

void code_rows_of_calls(struct code_rows *rows, const struct function_code *code,
                        const struct neighbours *neighbours)
{
    add_neighbours(rows, &neighbours->callers, code, true);
    add_neighbours(rows, &neighbours->callees, code, false);
    rows->heading = "callers, then callees";
    if (rows->rows.count == 0)
        error_set(&rows->warning, "No recorded stack has a caller or a callee of it.");
    else
        rows->rows.items[0].is_start = true;
}

void code_rows_free(struct code_rows *rows)
{
    ARRAY_FREE(&rows->rows);
    intern_free(&rows->texts);
}

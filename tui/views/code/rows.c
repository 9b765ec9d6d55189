#include "tui/views/code/rows.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "analyzer/base/memory.h"
#include "analyzer/disasm/find.h"
#include "analyzer/disasm/listing.h"
#include "analyzer/query/code/function_tree.h"
#include "tui/views/memory/rows.h"

enum {
    MAX_SOURCE_MIB = 16,
    TAB_WIDTH = 4,
    NANOSECONDS_PER_SECOND = 1000000000,
};

static struct code_row allocating_row(int64_t bytes, int64_t count)
{
    return (struct code_row){
        .allocates = bytes > 0 || count > 0,
        .figures = {bytes, count, QUERY_UNKNOWN, QUERY_UNKNOWN, QUERY_UNKNOWN}};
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
        const struct allocating_line *found = &code->lines.items[i];
        const bool in_file = found->line > 0 && found->line <= length;
        if (!in_file)
            add_line(rows, code->file, found->line,
                     found->line > 0 ? "(no text)" : "(line unknown)");
        struct code_row *row =
            in_file ? &rows->rows.items[found->line - 1] : ARRAY_LAST(&rows->rows);
        row->allocates = true;
        row->is_start = found->line == line;
        row->style = STYLE_STRONG;
        memcpy(row->figures, found->figures, sizeof row->figures);
    }
    return has_source;
}

static void add_listed(struct code_rows *rows, const struct listing_row *listed,
                       int64_t return_address)
{
    struct code_row row = allocating_row(listed->alloc_bytes, listed->alloc_count);
    row.text = keep_text(&rows->texts,
                         listed->is_source
                             ? memory_format("%s:%" PRIu32 "  %s", basename(listed->file),
                                             listed->line, listed->text)
                             : memory_format("  %" PRIx64 "  %s", listed->address, listed->text));
    row.file = listed->file;
    row.line = listed->line;
    row.is_start = !listed->is_source && listed->end == (uint64_t)return_address;
    row.style = listed->is_source ? STYLE_ACCENT : row.allocates ? STYLE_STRONG : STYLE_PLAIN;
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
                         listing_annotate(&listed, module, db, &rows->warning);
    for (size_t i = 0; decoded && i < listed.count; i++)
        add_listed(rows, &listed.items[i], code->return_address);
    listing_free(&listed);
    const char *host = module_function_start(module, function).function;
    rows->heading = strcmp(host, code->function) == 0
                        ? "machine code"
                        : keep_text(&rows->texts, memory_format("machine code of %s", host));
    return decoded;
}

static int compare_bytes(const void *left, const void *right)
{
    const struct code_row *a = left;
    const struct code_row *b = right;
    const int order = figure_order(a->figures[LINE_BYTES], b->figures[LINE_BYTES], false);
    return order != 0 ? order : strcmp(a->text, b->text);
}

/* Only the outermost match on a stack counts, so recursion counts once. */
static void add_neighbours(struct code_rows *rows, const struct call_tree *tree,
                           const char *function, bool callers)
{
    struct intern_table names = {0};
    const size_t first = rows->rows.count;
    for (uint32_t id = call_tree_next(tree, 0, true); id != 0;) {
        const struct call_node *node = &tree->nodes[id];
        const struct call_node *parent = &tree->nodes[node->parent];
        const bool is_it = strcmp(node->name, function) == 0;
        const bool found =
            callers ? is_it : !is_it && node->parent != 0 && strcmp(parent->name, function) == 0;
        id = call_tree_next(tree, id, !found);
        if (!found || node->parent == 0)
            continue;
        const char *name = callers ? parent->name : node->name;
        const size_t index = first + intern(&names, name, strlen(name)) - 1;
        if (index == rows->rows.count) {
            struct code_row row = allocating_row(0, 0);
            row.text = row.function = keep_text(&rows->texts, memory_format("%s", name));
            row.allocates = true;
            ARRAY_PUSH(&rows->rows, row);
        }
        int64_t *sums = rows->rows.items[index].figures;
        sums[LINE_BYTES] = figure_add(sums[LINE_BYTES], node->cost.figures[FIGURE_ALLOC_BYTES]);
        sums[LINE_COUNT] = figure_add(sums[LINE_COUNT], node->cost.figures[FIGURE_ALLOC_COUNT]);
    }
    intern_free(&names);
    if (rows->rows.count > first)
        qsort(rows->rows.items + first, rows->rows.count - first, sizeof(struct code_row),
              compare_bytes);
    for (size_t i = first; i < rows->rows.count; i++) {
        struct code_row *row = &rows->rows.items[i];
        row->text = keep_text(&rows->texts,
                              memory_format("%s  %s", callers ? "from" : "into", row->function));
    }
}

bool code_rows_of_calls(struct code_rows *rows, const struct function_code *code, sqlite3 *db,
                        struct error *error)
{
    struct call_tree tree;
    if (!function_tree_load(db, &tree, error))
        return false;
    add_neighbours(rows, &tree, code->function, true);
    add_neighbours(rows, &tree, code->function, false);
    call_tree_free(&tree);
    rows->heading = "callers, then callees";
    if (rows->rows.count == 0)
        error_set(&rows->warning, "No recorded stack has a caller or a callee of it.");
    else
        rows->rows.items[0].is_start = true;
    return true;
}

void code_rows_free(struct code_rows *rows)
{
    ARRAY_FREE(&rows->rows);
    intern_free(&rows->texts);
}

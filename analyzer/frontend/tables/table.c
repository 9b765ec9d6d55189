#include "analyzer/frontend/tables/table.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/quote.h"
#include "analyzer/frontend/tables/aligned.h"
#include "analyzer/query/cost.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct table {
    FILE *out;
    enum table_format format;
    size_t column_count;
    size_t next_column;
    bool has_rows;
    struct aligned *aligned;  /* for people */
    struct intern_table keys; /* TABLE_JSON: column i has id i + 1 */
};

static void put_csv(struct table *table, enum cell_type type, const char *text, size_t size)
{
    if (table->next_column > 0)
        putc_unlocked(',', table->out);
    /* Readers skip a blank line, so a lone null is written as empty text. */
    if (type == CELL_TEXT || (type == CELL_NULL && table->column_count == 1))
        quote_csv(table->out, text, size);
    else
        fwrite_unlocked(text, 1, size, table->out);
    if (table->next_column + 1 == table->column_count)
        fputs_unlocked("\r\n", table->out);
}

static void put_json(struct table *table, enum cell_type type, const char *text, size_t size)
{
    const char *key = intern_text(&table->keys, (uint32_t)table->next_column + 1);
    if (table->next_column > 0)
        fputs_unlocked(", ", table->out);
    else
        fputs_unlocked(table->has_rows ? ",\n{" : "[\n{", table->out);
    quote_json(table->out, key, strlen(key));
    fputs_unlocked(": ", table->out);
    if (type == CELL_TEXT)
        quote_json(table->out, text, size);
    else
        fputs_unlocked(type == CELL_NULL ? "null" : text, table->out);
    if (table->next_column + 1 == table->column_count)
        putc_unlocked('}', table->out);
}

static void put(struct table *table, enum cell_type type, const char *text, size_t size)
{
    switch (table->format) {
    case TABLE_ALIGNED:
    case TABLE_MARKDOWN:
        aligned_cell(table->aligned, type, text, size);
        break;
    case TABLE_CSV:
        put_csv(table, type, text, size);
        break;
    case TABLE_JSON:
        put_json(table, type, text, size);
        break;
    }
    table->has_rows = true;
    if (++table->next_column == table->column_count)
        table->next_column = 0;
}

/* A parser would keep only one of two members with the same key. */
static void add_key(struct table *table, const char *column)
{
    char *key = memory_format("%s", column);
    for (unsigned repeat = 1; intern_find(&table->keys, key, strlen(key)); repeat++) {
        free(key);
        key = memory_format("%s:%u", column, repeat);
    }
    intern(&table->keys, key, strlen(key));
    free(key);
}

static void end_columns(struct table *table)
{
    if (table->aligned)
        aligned_end(table->aligned);
    table->aligned = NULL;
    intern_free(&table->keys);
    table->keys = (struct intern_table){0};
}

void table_restart(struct table *table, const char *const *columns, size_t column_count)
{
    end_columns(table);
    if (table->has_rows && (table->format == TABLE_ALIGNED || table->format == TABLE_CSV))
        fputs(table->format == TABLE_CSV ? "\r\n" : "\n", table->out);
    table->column_count = column_count;
    if (table_is_for_people(table->format))
        table->aligned = aligned_begin(table->out, column_count, table->format == TABLE_MARKDOWN);
    for (size_t i = 0; i < column_count; i++) {
        if (table->format == TABLE_JSON)
            add_key(table, columns[i]);
        else
            table_text(table, columns[i]);
    }
}

struct table *table_begin(FILE *out, enum table_format format, const char *const *columns,
                          size_t column_count)
{
    struct table *table = memory_zeroed(1, sizeof *table);
    table->out = out;
    table->format = format;
    if (column_count > 0)
        table_restart(table, columns, column_count);
    return table;
}

void table_null(struct table *table)
{
    put(table, CELL_NULL, "", 0);
}

void table_integer(struct table *table, int64_t value)
{
    char text[24];
    put(table, CELL_NUMBER, text, (size_t)snprintf(text, sizeof text, "%" PRId64, value));
}

void table_figure(struct table *table, int64_t value)
{
    if (value == QUERY_UNKNOWN)
        table_null(table);
    else
        table_integer(table, value);
}

void table_real(struct table *table, double value)
{
    char text[32];
    if (isnan(value)) {
        table_null(table);
        return;
    }
    /* JSON has no word for infinity, but a number too large for a double reads as it. */
    if (isinf(value))
        snprintf(text, sizeof text, "%s9e999", value < 0 ? "-" : "");
    else
        snprintf(text, sizeof text, "%.15g", value);
    for (int digits = 16; digits <= 17 && strtod(text, NULL) != value; digits++)
        snprintf(text, sizeof text, "%.*g", digits, value);
    put(table, CELL_NUMBER, text, strlen(text));
}

void table_readable(struct table *table, const char *text)
{
    put(table, CELL_NUMBER, text, strlen(text));
}

void table_text(struct table *table, const char *text)
{
    if (text)
        put(table, CELL_TEXT, text, strlen(text));
    else
        table_null(table);
}

void table_bytes(struct table *table, const char *text, size_t size)
{
    put(table, CELL_TEXT, text, size);
}

void table_blob(struct table *table, const void *bytes, size_t size)
{
    char *text = memory_hex(bytes, size);
    table_text(table, text);
    free(text);
}

void table_end(struct table *table)
{
    end_columns(table);
    if (table->format == TABLE_JSON)
        fputs(table->has_rows ? "\n]\n" : "[]\n", table->out);
    free(table);
}

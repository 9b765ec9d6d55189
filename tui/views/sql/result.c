#include "tui/views/sql/result.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/sql/named.h"
#include "tui/terminal/style.h"

enum {
    HELD_ROWS = 2048,
    MARGIN = 256, /* of rows read to either side: more than a screen */
    BYTES_PER_ROW = 32 << 10,
    REST_OF_CHARACTER = 3, /* in UTF-8, so that a text is not cut inside one */
};

void result_open(struct result *result, sqlite3_stmt *statement)
{
    const int count = sqlite3_column_count(statement);
    *result = (struct result){
        statement, count, .cells = memory_zeroed((size_t)count * HELD_ROWS, sizeof(struct cell))};
}

void result_close(struct result *result)
{
    for (size_t i = 0; i < (size_t)result->column_count * HELD_ROWS; i++)
        free(result->cells[i].text);
    free(result->cells);
    sqlite3_finalize(result->statement);
}

static struct cell *slot_of(const struct result *result, int64_t row)
{
    return result->cells + row % HELD_ROWS * result->column_count;
}

const struct cell *result_row(const struct result *result, int64_t row)
{
    return row >= result->first && row < result->end ? slot_of(result, row) : NULL;
}

static char *copy_text(sqlite3_stmt *row, int column, size_t limit)
{
    const bool is_blob = sqlite3_column_type(row, column) == SQLITE_BLOB;
    const unsigned char *bytes =
        is_blob ? sqlite3_column_blob(row, column) : sqlite3_column_text(row, column);
    const size_t size = bytes != NULL ? (size_t)sqlite3_column_bytes(row, column) : 0;
    if (!is_blob && size > 0 && size <= limit && memchr(bytes, '\0', size) == NULL)
        return memory_copy_text((const char *)bytes, size);
    sqlite3_str *text = sqlite3_str_new(NULL);
    size_t at = 0;
    for (;
         at < size && (size_t)sqlite3_str_length(text) <
                          limit + (!is_blob && (bytes[at] & 0xc0) == 0x80 ? REST_OF_CHARACTER : 0);
         at++) {
        if (is_blob || bytes[at] == '\0')
            sqlite3_str_appendf(text, is_blob ? "%02x" : "\\x%02x", bytes[at]);
        else
            sqlite3_str_appendchar(text, 1, (char)bytes[at]);
    }
    char *start = sqlite3_str_finish(text);
    char *copy = memory_format("%s%s", start != NULL ? start : "",
                               at < size ? style_glyphs()->ellipsis : "");
    sqlite3_free(start);
    return copy;
}

static void hold_row(struct result *result)
{
    struct cell *cells = slot_of(result, result->end);
    for (int i = 0; i < result->column_count; i++) {
        free(cells[i].text);
        cells[i] = (struct cell){.type = sqlite3_column_type(result->statement, i)};
        if (cells[i].type == SQLITE_INTEGER)
            cells[i].integer = sqlite3_column_int64(result->statement, i);
        else if (cells[i].type != SQLITE_NULL)
            cells[i].text =
                copy_text(result->statement, i, (size_t)(BYTES_PER_ROW / result->column_count));
    }
}

/* Holds the rows from `from` on, and stops before `to`. Until the statement is back at the rows
 * that are held, they stay, so that a cancelled reading leaves something to show. */
static void read_rows(struct result *result, int64_t from, int64_t to)
{
    const bool goes_on = sqlite3_stmt_busy(result->statement) && from >= result->first;
    if (!goes_on)
        sqlite3_reset(result->statement);
    result->stop.message[0] = '\0';
    int64_t row = goes_on ? result->end : 0;
    int status = SQLITE_ROW;
    for (; row < to && (status = sqlite3_step(result->statement)) == SQLITE_ROW; row++) {
        if (row < from)
            continue;
        if (row != result->end)
            result->first = result->end = row;
        hold_row(result);
        result->end++;
        result->first = MAX(result->first, result->end - HELD_ROWS);
    }
    if (status == SQLITE_DONE) {
        result->seen = row;
        result->end = MIN(result->end, row); /* with random(), another run may give fewer */
        result->first = MIN(result->first, result->end);
    } else if (status != SQLITE_ROW) {
        error_set(&result->stop, "%s",
                  status == SQLITE_INTERRUPT
                      ? "cancelled"
                      : sqlite3_errmsg(sqlite3_db_handle(result->statement)));
    }
    result->is_counted = status == SQLITE_DONE || (result->is_counted && row <= result->seen);
    result->seen = MAX(result->seen, row);
    if (status != SQLITE_ROW)
        sqlite3_reset(result->statement);
}

int64_t result_reach(struct result *result, int64_t row)
{
    row = MAX(result->is_counted ? MIN(row, result->seen - 1) : row, 0);
    /* After a failure only a step past the rows that are held tries again. */
    const int64_t margin = result->stop.message[0] != '\0' ? 0 : MARGIN;
    const bool has_all_after = result->is_counted && result->end == result->seen;
    if (MAX(row - margin, 0) < result->first)
        read_rows(result, MAX(row + MARGIN + 1 - HELD_ROWS, 0), row + MARGIN + 1);
    else if (row + margin >= result->end && !has_all_after)
        read_rows(result, MAX(MIN(row, result->seen) + MARGIN + 1 - HELD_ROWS, result->first),
                  row + MARGIN + 1);
    return MAX(MIN(row, result->end - 1), result->first);
}

const char *result_text(const struct result *result, const struct cell *row, int column,
                        bool in_units, struct readable *room)
{
    const struct cell *cell = &row[column];
    if (cell->type != SQLITE_INTEGER)
        return cell->text != NULL ? cell->text : "NULL";
    const enum figure_unit unit = named_column_unit(sqlite3_column_name(result->statement, column));
    if (in_units && unit != UNIT_COUNT && cell->integer != QUERY_UNKNOWN)
        *room = readable_in(unit, cell->integer);
    else
        snprintf(room->text, sizeof room->text, "%" PRId64, cell->integer);
    return room->text;
}

static bool is_called_span_id(sqlite3_stmt *statement, int column)
{
    return sqlite3_strglob("*span_id", sqlite3_column_name(statement, column)) == 0;
}

/* By where the column comes from, whatever it is called. */
static bool comes_from_span(sqlite3_stmt *statement, int column, const char *origin)
{
    static const char *const tables[] = {"_span",           "_mark",          "ancestor_span",
                                         "descendant_span", "ancestor_slice", "descendant_slice"};
    const char *table = sqlite3_column_table_name(statement, column);
    for (size_t i = 0; table != NULL && i < COUNT_OF(tables); i++) {
        if (strcmp(table, tables[i]) == 0)
            return strcmp(sqlite3_column_origin_name(statement, column), origin) == 0;
    }
    return false;
}

int result_span_column(const struct result *result, int wanted)
{
    sqlite3_stmt *statement = result->statement;
    if (is_called_span_id(statement, wanted) || comes_from_span(statement, wanted, "id") ||
        comes_from_span(statement, wanted, "parent_id"))
        return wanted;
    int found = -1;
    for (int i = 0; i < result->column_count; i++) {
        if (is_called_span_id(statement, i))
            return i;
        if (found < 0 && comes_from_span(statement, i, "id"))
            found = i;
    }
    return found;
}

struct cell result_named_cell(const struct result *result, const struct cell *row, const char *name,
                              int type)
{
    for (int i = 0; i < result->column_count; i++) {
        if (row[i].type == type && strcmp(sqlite3_column_name(result->statement, i), name) == 0)
            return row[i];
    }
    return (struct cell){0};
}

#include "analyzer/db/span_table.h"

#include "analyzer/support/memory.h"

enum {
    WAITING_ROWS = 16384,
    BATCH_ROWS = 64,
    BEGIN_COLUMNS = 6,
    END_COLUMNS = 8,
    COLUMNS = BEGIN_COLUMNS + END_COLUMNS,
};

#define END_COLUMN_NAMES \
    "shape, detail, dur, child_dur, last_child, alloc_bytes, alloc_count, child_alloc_bytes"

struct span_table {
    struct store *store;
    sqlite3_stmt *insert_batch;
    sqlite3_stmt *update;
    size_t begun;
    size_t written;
    struct span_row waiting[WAITING_ROWS]; /* a ring, by id minus one */
};

/* OR FAIL: with the default, ABORT, SQLite prepares to undo each statement of several rows. */
static sqlite3_stmt *prepare_insert(struct store *store, size_t rows)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "INSERT OR FAIL INTO _span(parent_id, previous, ts, track, path, "
                               "name, " END_COLUMN_NAMES ") VALUES ");
    for (size_t row = 0; row < rows; row++) {
        sqlite3_str_appendall(sql, row == 0 ? "(" : ",(");
        for (int column = 1; column <= COLUMNS; column++)
            sqlite3_str_appendall(sql, column < COLUMNS ? "?," : "?)");
    }
    sqlite3_stmt *statement = store_prepare(store, sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    return statement;
}

struct span_table *span_table_create(struct store *store)
{
    struct span_table *table = memory_zeroed(1, sizeof *table);
    table->store = store;
    table->insert_batch = prepare_insert(store, BATCH_ROWS);
    table->update = store_prepare(store, "UPDATE _span SET (" END_COLUMN_NAMES
                                         ") = (?,?,?,?,?,?,?,?) WHERE id = ?");
    return table;
}

static void bind_begin(sqlite3_stmt *statement, int first, const struct span_row *row)
{
    if (row->parent_id != 0)
        sqlite3_bind_int64(statement, first, row->parent_id);
    else
        sqlite3_bind_null(statement, first);
    const int64_t values[BEGIN_COLUMNS - 1] = {row->previous, row->ts, row->track, row->path,
                                               row->name};
    for (int index = 0; index < BEGIN_COLUMNS - 1; index++)
        sqlite3_bind_int64(statement, first + 1 + index, values[index]);
}

static void bind_end(sqlite3_stmt *statement, int first, const struct span_row *row)
{
    const int64_t values[END_COLUMNS] = {
        row->shape,      row->detail,      row->dur,         row->child_dur,
        row->last_child, row->alloc_bytes, row->alloc_count, row->child_alloc_bytes,
    };
    for (int index = 0; index < END_COLUMNS; index++)
        sqlite3_bind_int64(statement, first + index, values[index]);
}

static void write_oldest(struct span_table *table, sqlite3_stmt *insert, size_t rows)
{
    if (!store_failed(table->store)) {
        for (size_t index = 0; index < rows; index++) {
            const struct span_row *row = &table->waiting[(table->written + index) % WAITING_ROWS];
            const int first = (int)index * COLUMNS + 1;
            bind_begin(insert, first, row);
            bind_end(insert, first + BEGIN_COLUMNS, row);
        }
        store_step(table->store, insert);
    }
    table->written += rows;
}

void span_table_begin(struct span_table *table, const struct span_row *row)
{
    if (table->begun - table->written == WAITING_ROWS)
        write_oldest(table, table->insert_batch, BATCH_ROWS);
    table->waiting[table->begun++ % WAITING_ROWS] = *row;
}

void span_table_end(struct span_table *table, int64_t id, const struct span_row *row)
{
    if ((size_t)id > table->written) {
        table->waiting[(size_t)(id - 1) % WAITING_ROWS] = *row;
    } else if (!store_failed(table->store)) {
        bind_end(table->update, 1, row);
        sqlite3_bind_int64(table->update, END_COLUMNS + 1, id);
        store_step(table->store, table->update);
    }
}

void span_table_finish(struct span_table *table)
{
    while (table->begun - table->written >= BATCH_ROWS)
        write_oldest(table, table->insert_batch, BATCH_ROWS);
    const size_t rest = table->begun - table->written;
    if (rest > 0)
        write_oldest(table, prepare_insert(table->store, rest), rest);
    free(table);
}

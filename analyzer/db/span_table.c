/* SQLite pulls the waiting rows through a virtual table, which is faster than binding them. */
#include "analyzer/db/span_table.h"

#include "analyzer/base/memory.h"

#include <string.h>

#define UNUSED __attribute__((unused))

enum {
    WAITING_ROWS = 16384,
    BATCH_ROWS = 1024,
    PARENT_COLUMN = 0,
};

#define BEGIN_COLUMNS "parent_id, previous, track, path, name, ts"
#define ALLOCATIONS "alloc_bytes, alloc_count, child_alloc_bytes"
#define END_COLUMNS "shape, detail, dur, child_dur, last_child, " ALLOCATIONS ", arg_set"

struct rows {
    size_t count;
    struct span_row items[];
};

struct span_table {
    struct store *store;
    size_t begun;
    size_t written;
    const void *inserting;                 /* a struct rows; only the store's thread looks at it */
    struct span_row waiting[WAITING_ROWS]; /* a ring, by id minus one */
};

struct batch {
    sqlite3_vtab base;
    const struct span_table *table;
};

struct batch_cursor {
    sqlite3_vtab_cursor base;
    const struct rows *rows;
    size_t position;
};

static int batch_connect(sqlite3 *db, void *table, int count UNUSED,
                         const char *const *arguments UNUSED, sqlite3_vtab **vtab,
                         char **message UNUSED)
{
    const int result =
        sqlite3_declare_vtab(db, "CREATE TABLE x(" BEGIN_COLUMNS ", " END_COLUMNS ")");
    if (result == SQLITE_OK) {
        struct batch *batch = memory_zeroed(1, sizeof *batch);
        batch->table = table;
        *vtab = &batch->base;
    }
    return result;
}

static int batch_disconnect(sqlite3_vtab *vtab)
{
    free(vtab);
    return SQLITE_OK;
}

static int batch_best_index(sqlite3_vtab *vtab UNUSED, sqlite3_index_info *info UNUSED)
{
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **base)
{
    struct batch_cursor *cursor = memory_zeroed(1, sizeof *cursor);
    cursor->rows = ((struct batch *)vtab)->table->inserting;
    *base = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *base)
{
    free(base);
    return SQLITE_OK;
}

static int cursor_rewind(sqlite3_vtab_cursor *base, int plan UNUSED, const char *text UNUSED,
                         int count UNUSED, sqlite3_value **values UNUSED)
{
    struct batch_cursor *cursor = (struct batch_cursor *)base;
    cursor->position = 0;
    return SQLITE_OK;
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    ((struct batch_cursor *)base)->position++;
    return SQLITE_OK;
}

static int cursor_at_end(sqlite3_vtab_cursor *base)
{
    const struct batch_cursor *cursor = (struct batch_cursor *)base;
    return cursor->position == cursor->rows->count;
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct batch_cursor *cursor = (struct batch_cursor *)base;
    const char *row = (const char *)&cursor->rows->items[cursor->position];
    int64_t value;
    memcpy(&value, row + (size_t)column * sizeof value, sizeof value);
    if (value != INT64_MIN && (value != 0 || column != PARENT_COLUMN))
        sqlite3_result_int64(context, value);
    return SQLITE_OK;
}

static int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)((struct batch_cursor *)base)->position;
    return SQLITE_OK;
}

static const sqlite3_module batch_module = {
    .xConnect = batch_connect,
    .xDisconnect = batch_disconnect,
    .xBestIndex = batch_best_index,
    .xOpen = cursor_open,
    .xClose = cursor_close,
    .xFilter = cursor_rewind,
    .xNext = cursor_next,
    .xEof = cursor_at_end,
    .xColumn = cursor_column,
    .xRowid = cursor_rowid,
};

struct span_table *span_table_create(struct store *store)
{
    struct span_table *table = memory_zeroed(1, sizeof *table);
    table->store = store;
    store_add_module(store, "span_batch", &batch_module, table);
    return table;
}

/* OR FAIL: with the default, ABORT, SQLite prepares to undo each statement of several rows. */
#define INSERT(detail, allocations, arg_set)                                              \
    "INSERT OR FAIL INTO _span(" BEGIN_COLUMNS ", " END_COLUMNS ") SELECT " BEGIN_COLUMNS \
    ", shape, " detail ", dur, child_dur, last_child, " allocations ", " arg_set          \
    " FROM span_batch"
#define INSERTS(detail, allocations)                                             \
    {                                                                            \
        INSERT(detail, allocations, "0"), INSERT(detail, allocations, "arg_set") \
    }

/* Each column costs a call, so those that are 0 throughout the batch are constants. */
static const char *insert_for(const struct span_row *rows, size_t count)
{
    static const char *const inserts[2][2][2] = {
        {INSERTS("0", "0, 0, 0"), INSERTS("0", ALLOCATIONS)},
        {INSERTS("detail", "0, 0, 0"), INSERTS("detail", ALLOCATIONS)},
    };
    int64_t details = 0;
    int64_t allocations = 0;
    int64_t arg_sets = 0;
    for (const struct span_row *row = rows; row < rows + count; row++) {
        details |= row->detail;
        allocations |= row->alloc_bytes | row->alloc_count | row->child_alloc_bytes;
        arg_sets |= row->arg_set;
    }
    return inserts[details != 0][allocations != 0][arg_sets != 0];
}

/* Batches start at multiples of their size, so none wraps around the ring. */
static void write_batch(struct span_table *table)
{
    const struct span_row *oldest = &table->waiting[table->written % WAITING_ROWS];
    const size_t waiting = table->begun - table->written;
    const size_t count = waiting < BATCH_ROWS ? waiting : BATCH_ROWS;
    struct rows *copy = store_run_on(table->store, insert_for(oldest, count), &table->inserting,
                                     sizeof *copy + count * sizeof *oldest);
    copy->count = count;
    memcpy(copy->items, oldest, count * sizeof *oldest);
    table->written += count;
}

void span_table_begin(struct span_table *table, const struct span_row *row)
{
    if (table->begun - table->written == WAITING_ROWS)
        write_batch(table);
    table->waiting[table->begun++ % WAITING_ROWS] = *row;
}

void span_table_end(struct span_table *table, int64_t id, const struct span_row *row)
{
    if ((size_t)id > table->written) {
        table->waiting[(size_t)(id - 1) % WAITING_ROWS] = *row;
        return;
    }
    STORE_RUN(table->store, "UPDATE _span SET (" END_COLUMNS ") = (?,?,?,?,?,?,?,?,?) WHERE id = ?",
              cell_integer(row->shape), cell_integer(row->detail), cell_signed(row->dur),
              cell_signed(row->child_dur), cell_integer(row->last_child),
              cell_signed(row->alloc_bytes), cell_signed(row->alloc_count),
              cell_signed(row->child_alloc_bytes), cell_integer(row->arg_set), cell_id(id));
}

void span_table_finish(struct span_table *table)
{
    while (table->written < table->begun)
        write_batch(table);
    store_wait(table->store);
    free(table);
}

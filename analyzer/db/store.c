#include "analyzer/db/store.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/utf8.h"
#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/db/queue.h"
#include "analyzer/db/schema.h"

#include <stdatomic.h>
#include <string.h>

struct store {
    sqlite3 *db;
    const char *name;
    ARRAY(sqlite3_stmt *) statements;
    struct map statement_by_literal; /* to its index plus one */
    struct queue *queue;             /* NULL if the connection is borrowed */
    const char *suffix;
    int result;
    atomic_bool failed; /* `error` is read only once the queue is empty */
    struct error error;
};

static void check(struct store *store, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE || store->failed)
        return;
    store->result = result;
    store->failed = true;
    const char *cause = sqlite3_errstr(result);
    if (result == SQLITE_IOERR && descriptor_vfs_errno(store->db) != 0)
        cause = strerror(descriptor_vfs_errno(store->db));
    else if (result == SQLITE_ERROR)
        cause = sqlite3_errmsg(store->db);
    error_set(&store->error, "%s: cannot write the database: %s", store->name, cause);
}

static void execute(struct store *store, const char *sql)
{
    if (!store->failed)
        check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

struct store *store_begin(int descriptor, const char *name)
{
    struct store *store = memory_zeroed(1, sizeof *store);
    store->name = name;
    store->queue = queue_create(store);
    check(store,
          descriptor_vfs_open(descriptor, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, &store->db));
    /* No journal: a file that fails is thrown away whole. */
    execute(store, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; BEGIN");
    if (!store->failed) {
        struct sequence sequence = {.db = store->db};
        schema_complete(&sequence);
        store->failed = !sequence_end(&sequence, name, "cannot write the database", &store->error);
    }
    return store;
}

bool store_failed(const struct store *store)
{
    return store->failed;
}

void store_wait(struct store *store)
{
    queue_wait(store->queue);
}

struct store *store_borrow(sqlite3 *db, const char *suffix)
{
    struct store *store = memory_zeroed(1, sizeof *store);
    *store = (struct store){.db = db, .name = "temp", .suffix = suffix};
    return store;
}

int store_give_back(struct store *store)
{
    const int result = store->result;
    for (size_t index = 0; index < store->statements.count; index++)
        sqlite3_finalize(store->statements.items[index]);
    ARRAY_FREE(&store->statements);
    map_free(&store->statement_by_literal);
    free(store);
    return result;
}

void store_abandon(struct store *store)
{
    sqlite3 *db = store->db;
    queue_free(store->queue);
    store_give_back(store);
    sqlite3_close(db);
}

bool store_commit(struct store *store, struct error *error)
{
    store_wait(store);
    execute(store, "COMMIT");
    const bool failed = store->failed;
    if (failed)
        *error = store->error;
    store_abandon(store);
    return !failed;
}

static sqlite3_stmt *prepare_sql(struct store *store, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!store->failed)
        check(store, sql != NULL ? sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL)
                                 : SQLITE_NOMEM);
    ARRAY_PUSH(&store->statements, statement);
    return statement;
}

static int bind_cell(sqlite3_stmt *statement, int position, const struct cell *cell)
{
    if (cell->is_integer)
        return sqlite3_bind_int64(statement, position, cell->integer);
    if (cell->is_real)
        return sqlite3_bind_double(statement, position, cell->real);
    if (cell->text == NULL)
        return sqlite3_bind_null(statement, position);
    return sqlite3_bind_text(statement, position, cell->text, -1, SQLITE_TRANSIENT);
}

static void run(struct store *store, sqlite3_stmt *statement, const struct cell *cells,
                size_t count)
{
    for (size_t index = 0; index < count && !store->failed; index++)
        check(store, bind_cell(statement, (int)index + 1, &cells[index]));
    if (!store->failed)
        check(store, sqlite3_step(statement));
    sqlite3_reset(statement);
}

static sqlite3_stmt *prepare_insert(struct store *store, const char *table)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    const char *suffix = store->suffix != NULL && schema_table_find(table) ? store->suffix : "";
    sqlite3_str_appendf(sql, "SELECT * FROM %s%s", table, suffix);
    const int columns = sqlite3_column_count(prepare_sql(store, sqlite3_str_value(sql)));
    sqlite3_str_reset(sql);
    sqlite3_str_appendf(sql, "INSERT INTO %s%s VALUES (", table, suffix);
    for (int column = 1; column <= columns; column++)
        sqlite3_str_appendall(sql, column < columns ? "?," : "?)");
    sqlite3_stmt *statement = prepare_sql(store, sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    return statement;
}

typedef sqlite3_stmt *preparer(struct store *store, const char *literal);

static sqlite3_stmt *cached(struct store *store, const char *literal, preparer *prepare)
{
    const uint64_t number = map_get(&store->statement_by_literal, (uintptr_t)literal);
    if (number != 0)
        return store->statements.items[number - 1];
    sqlite3_stmt *statement = prepare(store, literal);
    map_add(&store->statement_by_literal, (uintptr_t)literal, store->statements.count);
    return statement;
}

struct statement_call {
    const char *literal;
    preparer *prepare;
    size_t count;
    struct cell cells[]; /* with texts of their own */
};

static void run_queued(void *context, void *payload)
{
    const struct statement_call *call = payload;
    run(context, cached(context, call->literal, call->prepare), call->cells, call->count);
    for (size_t index = 0; index < call->count; index++)
        free((void *)call->cells[index].text);
}

static void enqueue(struct store *store, const char *literal, preparer *prepare,
                    const struct cell *cells, size_t count)
{
    if (store->queue == NULL) {
        run(store, cached(store, literal, prepare), cells, count);
        return;
    }
    struct statement_call *call =
        queue_add(store->queue, run_queued, sizeof *call + count * sizeof *cells);
    call->literal = literal;
    call->prepare = prepare;
    call->count = count;
    for (size_t index = 0; index < count; index++) {
        const char *text = cells[index].text;
        call->cells[index] = cells[index];
        call->cells[index].text = text != NULL ? utf8_clean_copy(text, strlen(text)) : NULL;
    }
}

void store_insert(struct store *store, const char *table, const struct cell *cells, size_t count)
{
    enqueue(store, table, prepare_insert, cells, count);
}

void store_run(struct store *store, const char *sql, const struct cell *cells, size_t count)
{
    enqueue(store, sql, prepare_sql, cells, count);
}

struct data_call {
    const char *sql;
    const void **place;
    _Alignas(int64_t) char data[];
};

static void run_on_data(void *context, void *payload)
{
    const struct data_call *call = payload;
    *call->place = call->data;
    run(context, cached(context, call->sql, prepare_sql), NULL, 0);
}

void *store_run_on(struct store *store, const char *sql, const void **place, size_t size)
{
    struct data_call *call = queue_add(store->queue, run_on_data, sizeof *call + size);
    call->sql = sql;
    call->place = place;
    return call->data;
}

void store_add_module(struct store *store, const char *name, const sqlite3_module *module,
                      void *context)
{
    store_wait(store);
    if (!store->failed)
        check(store, sqlite3_create_module(store->db, name, module, context));
}

void store_add_function(struct store *store, const char *name, int argument_count,
                        void (*function)(sqlite3_context *, int, sqlite3_value **), void *context)
{
    store_wait(store);
    if (!store->failed)
        check(store, sqlite3_create_function(store->db, name, argument_count, SQLITE_UTF8, context,
                                             function, NULL, NULL));
}

#include "analyzer/db/store.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/utf8.h"
#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/db/queue.h"
#include "analyzer/db/schema.h"

#include <stdatomic.h>
#include <string.h>

enum {
    STATEMENTS_BETWEEN_QUESTIONS = 16384
};

struct store {
    struct sequence sql; /* the queue's, unless that is empty */
    const char *name;
    ARRAY(sqlite3_stmt *) statements;
    struct map statement_by_literal; /* to its index plus one */
    struct queue *queue;             /* NULL if the connection is borrowed */
    const char *suffix;
    atomic_bool failed; /* tells other threads of the sequence's failure */
    bool (*go_on)(void *context);
    void *context;
    size_t queued;
};

static void check(struct store *store, int result)
{
    if (result != SQLITE_OK)
        sequence_check(&store->sql, result);
    if (store->sql.failure != NULL)
        store->failed = true;
}

struct store *store_begin_version(int descriptor, struct page_map *pages, const char *name)
{
    struct store *store = memory_zeroed(1, sizeof *store);
    struct sequence *sql = &store->sql;
    store->name = name;
    store->queue = queue_create(store);
    check(store, descriptor_vfs_open_version(
                     descriptor, pages, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, &sql->db));
    sequence_run(sql, "PRAGMA page_size = %d", DATABASE_PAGE_SIZE);
    /* A file that fails is thrown away whole. */
    sequence_run(sql, "PRAGMA journal_mode = OFF");
    sequence_run(sql, "BEGIN");
    if (sql->failure == NULL)
        schema_complete(sql);
    store->failed = sql->failure != NULL;
    return store;
}

struct store *store_begin(int descriptor, const char *name)
{
    return store_begin_version(descriptor, NULL, name);
}

void store_watch(struct store *store, bool (*go_on)(void *context), void *context)
{
    store->go_on = go_on;
    store->context = context;
}

void store_rest(struct store *store)
{
    queue_free(store->queue);
    store->queue = queue_create(store);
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
    *store = (struct store){.sql.db = db, .name = "temp", .suffix = suffix};
    return store;
}

int store_give_back(struct store *store)
{
    const int result = store->sql.result;
    sequence_free(&store->sql);
    for (size_t index = 0; index < store->statements.count; index++)
        sqlite3_finalize(store->statements.items[index]);
    ARRAY_FREE(&store->statements);
    map_free(&store->statement_by_literal);
    free(store);
    return result;
}

void store_abandon(struct store *store)
{
    sqlite3 *db = store->sql.db;
    queue_free(store->queue);
    store_give_back(store);
    sqlite3_close(db);
}

bool store_commit(struct store *store, struct error *error)
{
    store_wait(store);
    sequence_run(&store->sql, "COMMIT");
    const bool committed =
        sequence_end(&store->sql, store->name, "cannot write the database", error);
    store_abandon(store);
    return committed;
}

static sqlite3_stmt *prepare_sql(struct store *store, const char *sql)
{
    check(store, sql != NULL ? SQLITE_OK : SQLITE_NOMEM);
    sqlite3_stmt *statement = sequence_query(&store->sql, "%s", sql);
    if (statement == NULL)
        store->failed = true;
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
    if (++store->queued % STATEMENTS_BETWEEN_QUESTIONS == 0 && store->go_on != NULL &&
        !store->go_on(store->context))
        store->failed = true;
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
        check(store, sqlite3_create_module(store->sql.db, name, module, context));
}

void store_add_function(struct store *store, const char *name, int argument_count,
                        void (*function)(sqlite3_context *, int, sqlite3_value **), void *context)
{
    store_wait(store);
    if (!store->failed)
        check(store, sqlite3_create_function(store->sql.db, name, argument_count, SQLITE_UTF8,
                                             context, function, NULL, NULL));
}

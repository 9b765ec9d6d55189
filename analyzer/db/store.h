/* Fills a new database in one transaction. The first failure is kept and later calls do nothing,
 * so callers check now and then, not after each row. Statements run in order, but later and on
 * another core. */
#ifndef ANALYZER_DB_STORE_H
#define ANALYZER_DB_STORE_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct cell {
    bool is_integer;
    bool is_real;
    union {
        int64_t integer;
        double real;
    };
    const char *text; /* any bytes, stored as valid UTF-8; NULL for no text */
};

static inline struct cell cell_if(bool given, int64_t value)
{
    return (struct cell){.is_integer = given, .integer = value};
}

static inline struct cell cell_integer(int64_t value)
{
    return cell_if(true, value);
}

/* NULL if negative. */
static inline struct cell cell_known(int64_t value)
{
    return cell_if(value >= 0, value);
}

/* NULL if INT64_MIN, for what may be negative. */
static inline struct cell cell_signed(int64_t value)
{
    return cell_if(value != INT64_MIN, value);
}

static inline struct cell cell_real(double value)
{
    return (struct cell){.is_real = true, .real = value};
}

/* NULL if 0. */
static inline struct cell cell_id(int64_t id)
{
    return cell_if(id != 0, id);
}

static inline struct cell cell_text(const char *text)
{
    return (struct cell){.text = text};
}

struct store;

/* Creates the schema in an empty file. `name` is for messages and must outlive the store. */
struct store *store_begin(int descriptor, const char *name);
bool store_failed(const struct store *store);

/* The same in a file that versions share (page_map.h). */
struct page_map;
struct store *store_begin_version(int descriptor, struct page_map *pages, const char *name);

/* Asks now and then while rows are added, as millions may be with no input read. After a false the
 * store has failed, and unless it had before, is to be abandoned. */
void store_watch(struct store *store, bool (*go_on)(void *context), void *context);

/* Runs every statement and ends the store's thread, so that the process can fork. */
void store_rest(struct store *store);

/* Commits and frees the store. */
bool store_commit(struct store *store, struct error *error);

/* Frees the store and leaves rubbish in the file. */
void store_abandon(struct store *store);

/* Fills a layer's own tables (layers.h), which end in `suffix`, and others by their names. Its
 * statements run at once. Giving it back frees it, and returns SQLite's first failure. */
struct store *store_borrow(sqlite3 *db, const char *suffix);
int store_give_back(struct store *store);

/* `table` and `sql` must be literals: their addresses find the prepared statement. Columns past
 * the last cell are NULL. */
#define STORE_INSERT(store, table, ...) store_insert(store, "" table, STORE_CELLS(__VA_ARGS__))
#define STORE_RUN(store, sql, ...) store_run(store, "" sql, STORE_CELLS(__VA_ARGS__))
#define STORE_CELLS(...) \
    (const struct cell[]){__VA_ARGS__}, COUNT_OF(((const struct cell[]){__VA_ARGS__}))

void store_insert(struct store *store, const char *table, const struct cell *cells, size_t count);
void store_run(struct store *store, const char *sql, const struct cell *cells, size_t count);

/* For a statement that reads a virtual table: returns room for its data, to be filled at once.
 * `*place` points to that data while the statement runs. */
void *store_run_on(struct store *store, const char *sql, const void **place, size_t size);

/* Returns once every statement has run, and so needs no module's or function's context. */
void store_wait(struct store *store);

/* Lets statements select from an eponymous virtual table. */
void store_add_module(struct store *store, const char *name, const sqlite3_module *module,
                      void *context);

/* Lets statements call a function. */
void store_add_function(struct store *store, const char *name, int argument_count,
                        void (*function)(sqlite3_context *, int, sqlite3_value **), void *context);

#endif

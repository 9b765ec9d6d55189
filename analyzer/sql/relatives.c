/* Each function is a virtual table with a view's columns and a hidden one for its argument. It
 * follows the links between spans, so its time grows with its result and not with the trace. */
#include "analyzer/sql/relatives.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/db/schema.h"

#include <stdbool.h>
#include <stdint.h>

static const struct relation {
    const char *name;
    const char *view;
    bool descends;
    bool has_marks;
} relations[] = {
    {"ancestor_span", "span", false, false},
    {"descendant_span", "span", true, false},
    {"ancestor_slice", "slice", false, true},
    {"descendant_slice", "slice", true, true},
};

struct mark {
    int64_t span_id;
    int64_t id;
};

struct relatives {
    sqlite3_vtab base;
    sqlite3 *db;
    const struct relation *relation;
    ARRAY(char *) columns;
    ARRAY(struct mark) marks; /* by span: the database has no such index */
    bool knows_marks;
};

struct walk {
    sqlite3_vtab_cursor base;
    sqlite3_stmt *links; /* parent_id, or last_child_id and previous_id */
    sqlite3_stmt *row;
    ARRAY(int64_t) waiting; /* the next row is last */
    int64_t start;
    int64_t id; /* 0 past the last row */
};

static int disconnect(sqlite3_vtab *base)
{
    struct relatives *table = (struct relatives *)base;
    for (size_t i = 0; i < table->columns.count; i++)
        free(table->columns.items[i]);
    ARRAY_FREE(&table->columns);
    ARRAY_FREE(&table->marks);
    free(table);
    return SQLITE_OK;
}

/* Frees `sql`, which is from sqlite3_mprintf(). */
static int prepare(sqlite3 *db, char *sql, sqlite3_stmt **statement)
{
    const int result = sql ? sqlite3_prepare_v2(db, sql, -1, statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return result;
}

static int connect(sqlite3 *db, void *relation, int count, const char *const *words,
                   sqlite3_vtab **connected, char **message)
{
    (void)count, (void)words;
    struct relatives *table = memory_zeroed(1, sizeof *table);
    table->db = db;
    table->relation = relation;
    sqlite3_stmt *all = NULL;
    int result = prepare(
        db, sqlite3_mprintf("SELECT * FROM %z", schema_view_subquery(table->relation->view)), &all);
    sqlite3_str *declaration = sqlite3_str_new(db);
    sqlite3_str_appendall(declaration, "CREATE TABLE x(");
    for (int i = 0; i < sqlite3_column_count(all); i++) {
        const char *type = sqlite3_column_decltype(all, i);
        ARRAY_PUSH(&table->columns, memory_format("%s", sqlite3_column_name(all, i)));
        sqlite3_str_appendf(declaration, "\"%w\" \"%w\", ", *ARRAY_LAST(&table->columns),
                            type ? type : "BLOB");
    }
    sqlite3_finalize(all);
    sqlite3_str_appendall(declaration, "start_id HIDDEN)");
    char *sql = sqlite3_str_finish(declaration);
    if (result == SQLITE_OK)
        result = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (result == SQLITE_OK) {
        *connected = &table->base;
    } else {
        *message = sqlite3_mprintf("%s: %s", table->relation->name, sqlite3_errstr(result));
        disconnect(&table->base);
    }
    return result;
}

/* Most of a view's columns are look-ups, so a row has NULL for those that the query ignores. */
static char *row_query(const struct relatives *table, uint64_t used)
{
    sqlite3_str *sql = sqlite3_str_new(table->db);
    for (size_t i = 0; i < table->columns.count; i++) {
        sqlite3_str_appendall(sql, i == 0 ? "SELECT " : ", ");
        if (used >> (i < 63 ? i : 63) & 1)
            sqlite3_str_appendf(sql, "\"%w\"", table->columns.items[i]);
        else
            sqlite3_str_appendall(sql, "NULL");
    }
    sqlite3_str_appendf(sql, " FROM %z WHERE id = ?", schema_view_subquery(table->relation->view));
    return sqlite3_str_finish(sql);
}

static int plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct relatives *table = (struct relatives *)base;
    bool has_argument = false;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        if (constraint->iColumn != (int)table->columns.count ||
            constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        has_argument = true;
        if (!constraint->usable)
            continue;
        info->aConstraintUsage[i].argvIndex = 1;
        info->aConstraintUsage[i].omit = true;
        info->estimatedCost = 10;
        info->estimatedRows = 10;
        info->idxStr = row_query(table, info->colUsed);
        info->needToFreeIdxStr = true;
        return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
    }
    /* SQLite also asks about parts of an OR, which lack the argument: start() reports that. */
    info->estimatedCost = 1e50;
    return has_argument ? SQLITE_CONSTRAINT : SQLITE_OK;
}

static int open_walk(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
    (void)base;
    struct walk *walk = memory_zeroed(1, sizeof *walk);
    *opened = &walk->base;
    return SQLITE_OK;
}

static int close_walk(sqlite3_vtab_cursor *base)
{
    struct walk *walk = (struct walk *)base;
    sqlite3_finalize(walk->links);
    sqlite3_finalize(walk->row);
    ARRAY_FREE(&walk->waiting);
    free(walk);
    return SQLITE_OK;
}

static int look_up(sqlite3_stmt *statement, int64_t id)
{
    sqlite3_reset(statement);
    sqlite3_bind_int64(statement, 1, id);
    const int result = sqlite3_step(statement);
    return result == SQLITE_ROW || result == SQLITE_DONE ? SQLITE_OK : result;
}

static int load_marks(struct relatives *table)
{
    sqlite3_stmt *row;
    sqlite3_prepare_v2(table->db, "SELECT span_id, id FROM _mark WHERE span_id ORDER BY 1, 2", -1,
                       &row, NULL);
    if (!row)
        return sqlite3_errcode(table->db);
    table->marks.count = 0;
    while (sqlite3_step(row) == SQLITE_ROW)
        ARRAY_PUSH(&table->marks,
                   (struct mark){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)});
    const int result = sqlite3_finalize(row);
    table->knows_marks = result == SQLITE_OK;
    return result;
}

static void add_marks(struct walk *walk, const struct relatives *table, int64_t span_id)
{
    size_t end = table->marks.count;
    for (size_t low = 0; low < end;) {
        const size_t middle = low + (end - low) / 2;
        if (table->marks.items[middle].span_id <= span_id)
            low = middle + 1;
        else
            end = middle;
    }
    for (; end > 0 && table->marks.items[end - 1].span_id == span_id; end--)
        ARRAY_PUSH(&walk->waiting, table->marks.items[end - 1].id);
}

/* Here and below, a link that points the wrong way ends the walk, so no file can make it loop. */
static int add_children(struct walk *walk, int64_t parent)
{
    add_marks(walk, (struct relatives *)walk->base.pVtab, parent);
    int result = look_up(walk->links, parent);
    int64_t child = sqlite3_column_int64(walk->links, 0);
    for (int64_t later = INT64_MAX; result == SQLITE_OK && parent < child && child < later;) {
        ARRAY_PUSH(&walk->waiting, child);
        result = look_up(walk->links, child);
        later = child;
        child = sqlite3_column_int64(walk->links, 1);
    }
    return result;
}

static int add_ancestors(struct walk *walk, int64_t id)
{
    for (;;) {
        const int result = look_up(walk->links, id);
        const int64_t parent = sqlite3_column_int64(walk->links, 0);
        if (result != SQLITE_OK || parent <= 0 || parent >= id)
            return result;
        ARRAY_PUSH(&walk->waiting, parent);
        id = parent;
    }
}

static int advance(sqlite3_vtab_cursor *base)
{
    struct walk *walk = (struct walk *)base;
    const struct relatives *table = (struct relatives *)base->pVtab;
    const int result = table->relation->descends ? add_children(walk, walk->id) : SQLITE_OK;
    walk->id = walk->waiting.count > 0 ? walk->waiting.items[--walk->waiting.count] : 0;
    return result == SQLITE_OK ? look_up(walk->row, walk->id) : result;
}

static int prepare_walk(struct walk *walk, struct relatives *table, const char *row_sql)
{
    const struct relation *relation = table->relation;
    int result = SQLITE_OK;
    if (!walk->links)
        result = prepare(
            table->db,
            sqlite3_mprintf("SELECT %s FROM %z WHERE id = ?",
                            relation->descends ? "last_child_id, previous_id" : "parent_id",
                            schema_view_subquery(relation->descends ? "span" : relation->view)),
            &walk->links);
    if (result == SQLITE_OK && !walk->row)
        result = sqlite3_prepare_v2(table->db, row_sql, -1, &walk->row, NULL);
    if (result == SQLITE_OK && relation->descends && relation->has_marks && !table->knows_marks)
        result = load_marks(table);
    return result;
}

static int start(sqlite3_vtab_cursor *base, int plan_number, const char *row_sql, int count,
                 sqlite3_value **arguments)
{
    (void)plan_number;
    struct walk *walk = (struct walk *)base;
    struct relatives *table = (struct relatives *)base->pVtab;
    const int type = count == 1 ? sqlite3_value_numeric_type(arguments[0]) : SQLITE_TEXT;
    if (type != SQLITE_INTEGER && type != SQLITE_NULL) {
        table->base.zErrMsg = sqlite3_mprintf("%s() takes the id of a %s", table->relation->name,
                                              table->relation->view);
        return SQLITE_ERROR;
    }
    walk->id = walk->start = sqlite3_value_int64(arguments[0]);
    walk->waiting.count = 0;
    int result = prepare_walk(walk, table, row_sql);
    if (result == SQLITE_OK && !table->relation->descends)
        result = add_ancestors(walk, walk->start);
    return result == SQLITE_OK ? advance(base) : result;
}

static int is_done(sqlite3_vtab_cursor *base)
{
    return ((struct walk *)base)->id == 0;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *call, int column)
{
    const struct walk *walk = (struct walk *)base;
    if (column < sqlite3_column_count(walk->row))
        sqlite3_result_value(call, sqlite3_column_value(walk->row, column));
    else
        sqlite3_result_int64(call, walk->start);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    *id = ((struct walk *)base)->id;
    return SQLITE_OK;
}

int relatives_register(sqlite3 *db)
{
    static const sqlite3_module module = {
        .xConnect = connect,
        .xDisconnect = disconnect,
        .xBestIndex = plan,
        .xOpen = open_walk,
        .xClose = close_walk,
        .xFilter = start,
        .xNext = advance,
        .xEof = is_done,
        .xColumn = give_column,
        .xRowid = give_row_id,
    };
    int result = SQLITE_OK;
    for (size_t i = 0; result == SQLITE_OK && i < COUNT_OF(relations); i++)
        result = sqlite3_create_module(db, relations[i].name, &module, (void *)&relations[i]);
    return result;
}

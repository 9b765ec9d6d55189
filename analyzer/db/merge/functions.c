#include "analyzer/db/merge/functions.h"

#include "analyzer/db/span_table.h"

/* Unsigned, since a damaged database may hold any number. */
static uint64_t move_id(const struct id_move *move, uint64_t id)
{
    if (id == 0)
        return 0;
    const uint64_t known = map_get(&move->known, id);
    return known != 0 ? known : id + (uint64_t)move->offset;
}

static uint64_t move_value(const struct id_move *moves, int space, uint64_t value)
{
    switch (space) {
    case SPAN_OR_MARK_ID:
        return move_id(&moves[value > BEFORE_FIRST_MARK_ID ? MARK_ID : SPAN_ID], value);
    case NAME_ID_IN_SHAPE:
        return move_id(&moves[NAME_ID], value >> SHAPE_CATEGORY_SHIFT) << SHAPE_CATEGORY_SHIFT |
               (value & ((UINT64_C(1) << SHAPE_CATEGORY_SHIFT) - 1));
    default:
        return space > NO_ID && space < ID_SPACES ? move_id(&moves[space], value) : value;
    }
}

static void moved(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    if (sqlite3_value_type(values[1]) != SQLITE_NULL)
        sqlite3_result_int64(
            context, (int64_t)move_value(sqlite3_user_data(context), sqlite3_value_int(values[0]),
                                         (uint64_t)sqlite3_value_int64(values[1])));
}

static void sum_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    if (sqlite3_value_type(values[0]) == SQLITE_NULL)
        return;
    const int64_t value = sqlite3_value_int64(values[0]);
    int64_t *sum = sqlite3_aggregate_context(context, sizeof *sum);
    if (sum == NULL)
        sqlite3_result_error_nomem(context);
    else if (__builtin_add_overflow(*sum, value, sum))
        *sum = value > 0 ? INT64_MAX : -INT64_MAX;
}

/* NULL if every value was. */
static void sum_end(sqlite3_context *context)
{
    const int64_t *sum = sqlite3_aggregate_context(context, 0);
    if (sum != NULL)
        sqlite3_result_int64(context, *sum);
}

int merge_functions_add(sqlite3 *db, struct id_move moves[ID_SPACES])
{
    const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
    const int result = sqlite3_create_function(db, "moved", 2, flags, moves, moved, NULL, NULL);
    if (result != SQLITE_OK)
        return result;
    return sqlite3_create_function(db, "saturating_sum", 1, flags, NULL, NULL, sum_step, sum_end);
}

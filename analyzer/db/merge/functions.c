#include "analyzer/db/merge/functions.h"

#include "analyzer/db/span_table.h"

#include <string.h>
#include <xxhash.h>

enum {
    MAX_KEY_VALUES = 8,
    KEPT_TEXT_BYTES = 16,
    MAX_KEY_VALUE_BYTES = 1 + KEPT_TEXT_BYTES + sizeof(XXH128_canonical_t),
    NULL_TAG = 9,
    TEXT_TAG = 10,
};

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

/* Its count of bytes and then those, so that near ids have near keys, and share pages. */
static uint8_t *put_integer(uint8_t *at, uint64_t value)
{
    const int size = value != 0 ? 8 - __builtin_clzll(value) / 8 : 0;
    *at++ = (uint8_t)size;
    for (int index = size - 1; index >= 0; index--)
        *at++ = (uint8_t)(value >> 8 * index);
    return at;
}

/* The start of a long text, and a hash of all of it. */
static uint8_t *put_text(uint8_t *at, const uint8_t *text, size_t size)
{
    const bool is_long = size >= MAX_KEY_VALUE_BYTES - 1;
    const size_t kept = is_long ? KEPT_TEXT_BYTES : size;
    *at++ = (uint8_t)(TEXT_TAG + (is_long ? MAX_KEY_VALUE_BYTES - 1 : size));
    if (kept > 0)
        memcpy(at, text, kept);
    if (!is_long)
        return at + kept;
    XXH128_canonicalFromHash((XXH128_canonical_t *)(at + kept), XXH3_128bits(text, size));
    return at + kept + sizeof(XXH128_canonical_t);
}

/* Databases store these. */
static void key_of(sqlite3_context *context, int count, sqlite3_value **values)
{
    uint8_t key[MAX_KEY_VALUES * MAX_KEY_VALUE_BYTES];
    uint8_t *at = key;
    if (count > MAX_KEY_VALUES) {
        sqlite3_result_error_toobig(context);
        return;
    }
    for (int index = 0; index < count; index++) {
        const int type = sqlite3_value_type(values[index]);
        if (type == SQLITE_NULL) {
            *at++ = NULL_TAG;
        } else if (type == SQLITE_INTEGER) {
            at = put_integer(at, (uint64_t)sqlite3_value_int64(values[index]));
        } else {
            const uint8_t *text = sqlite3_value_blob(values[index]);
            at = put_text(at, text, (size_t)sqlite3_value_bytes(values[index]));
        }
    }
    sqlite3_result_blob(context, key, (int)(at - key), SQLITE_TRANSIENT);
}

int merge_functions_add(sqlite3 *db, struct id_move moves[ID_SPACES])
{
    const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
    int result = sqlite3_create_function(db, "moved", 2, flags, moves, moved, NULL, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_create_function(db, "key_of", -1, flags, NULL, key_of, NULL, NULL);
    if (result != SQLITE_OK)
        return result;
    return sqlite3_create_function(db, "saturating_sum", 1, flags, NULL, NULL, sum_step, sum_end);
}

/* Hash tables of growing size. A fiber goes into the first whose bucket has room and never moves,
 * so memory follows the most that were parked at once. */
#include "writer/requests/parked.h"

#include "format/buffer.h"

#include <stdatomic.h>

enum {
    BUCKET_SIZE = 8,
    FIRST_TABLE_BITS = 6,
    BITS_PER_TABLE = 2,
    TABLES = 8,
};

struct bucket {
    _Atomic uint64_t ids[BUCKET_SIZE]; /* 0: free */
    struct parked_fiber fibers[BUCKET_SIZE];
};

static struct bucket *_Atomic tables[TABLES];

static unsigned bits_of(unsigned table)
{
    return FIRST_TABLE_BITS + BITS_PER_TABLE * table;
}

/* NULL if the table is not made yet. Ids that meet in one table part in the next. */
static struct bucket *bucket_of(unsigned table, uint64_t id)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    const uint64_t mixed = (id + table) * golden_ratio;
    /* Sequentially consistent: pairs with the exchange in make_table(). */
    struct bucket *buckets = atomic_load(&tables[table]);
    return buckets != NULL ? &buckets[(mixed ^ mixed >> 32) * golden_ratio >> (64 - bits_of(table))]
                           : NULL;
}

static bool make_table(unsigned table)
{
    if (atomic_load(&tables[table]) != NULL)
        return true;
    const size_t size = sizeof(struct bucket) << bits_of(table);
    struct bucket *none = NULL;
    struct bucket *made = pages_map(size);
    if (made != NULL && !atomic_compare_exchange_strong(&tables[table], &none, made))
        pages_unmap(made, size);
    return made != NULL;
}

bool parked_put(uint64_t id, const struct parked_fiber *fiber)
{
    for (unsigned table = 0; table < TABLES && make_table(table); table++) {
        struct bucket *bucket = bucket_of(table, id);
        for (unsigned slot = 0; slot < BUCKET_SIZE; slot++) {
            uint64_t found = atomic_load_explicit(&bucket->ids[slot], memory_order_relaxed);
            /* The load is only a hint. The exchange pairs with the release in parked_take(). */
            if (found == 0 && atomic_compare_exchange_strong(&bucket->ids[slot], &found, id)) {
                bucket->fibers[slot] = *fiber;
                return true;
            }
        }
    }
    return false;
}

struct parked_fiber parked_take(uint64_t id)
{
    struct bucket *bucket = NULL;
    for (unsigned table = 0; table < TABLES && (bucket = bucket_of(table, id)) != NULL; table++) {
        for (unsigned slot = 0; slot < BUCKET_SIZE; slot++) {
            /* Relaxed: the program has ordered this after the fiber's parked_put(). */
            if (atomic_load_explicit(&bucket->ids[slot], memory_order_relaxed) != id)
                continue;
            const struct parked_fiber fiber = bucket->fibers[slot];
            /* Release: pairs with the exchange in parked_put(), which then overwrites the slot. */
            atomic_store_explicit(&bucket->ids[slot], 0, memory_order_release);
            return fiber;
        }
    }
    return (struct parked_fiber){0};
}

/* Writes span rows in the order of their begins, in batches and with implicit ids.
 * A row waits in memory for its end; the few that outlast the wait are updated afterwards. */
#ifndef ANALYZER_DB_SPAN_TABLE_H
#define ANALYZER_DB_SPAN_TABLE_H

#include "analyzer/db/store.h"

/* The `kind` column of the views spells these. */
enum span_kind {
    SPAN_PLAIN = 0,
    SPAN_THREAD = 1,
    SPAN_PASS = 2,
    SPAN_TASK = 3,
};

enum {
    SPAN_KIND_COUNT = SPAN_TASK + 1
};

enum span_flag {
    SPAN_UNFINISHED = 1 << 0,
    SPAN_INEXACT = 1 << 1,
};

/* A shape is one column for four small facts, since an insert costs by the column. The views unpack
 * it in parts/rows/. */
enum {
    SHAPE_KIND_SHIFT = 2,
    SHAPE_DEPTH_SHIFT = 5,
    SHAPE_CATEGORY_SHIFT = 33,
};

static inline int64_t span_shape(uint32_t category, size_t depth, enum span_kind kind,
                                 unsigned flags)
{
    return (int64_t)((uint64_t)category << SHAPE_CATEGORY_SHIFT | depth << SHAPE_DEPTH_SHIFT |
                     (unsigned)kind << SHAPE_KIND_SHIFT | flags);
}

/* A kind that is none of the above, as in a damaged file, is plain. */
static inline enum span_kind shape_kind(int64_t shape)
{
    const int64_t kind = (shape & ((1 << SHAPE_DEPTH_SHIFT) - 1)) >> SHAPE_KIND_SHIFT;
    return kind < SPAN_KIND_COUNT ? (enum span_kind)kind : SPAN_PLAIN;
}

static inline int shape_depth(int64_t shape)
{
    return (int)((shape & ((INT64_C(1) << SHAPE_CATEGORY_SHIFT) - 1)) >> SHAPE_DEPTH_SHIFT);
}

static inline int64_t shape_at_depth(int64_t shape, int64_t depth)
{
    return shape + (depth - shape_depth(shape)) * (1 << SHAPE_DEPTH_SHIFT);
}

/* The columns of `_span` before its id, in order. Ids are 0 for none, and INT64_MIN is NULL. */
struct span_row {
    int64_t parent_id;
    int64_t previous; /* distance back to the previous sibling */
    int64_t track;
    int64_t path;
    int64_t name;
    int64_t ts;

    /* Known at the end. */
    int64_t shape;
    int64_t detail;
    int64_t dur;
    int64_t child_dur;
    int64_t last_child; /* distance forward */
    int64_t alloc_bytes;
    int64_t alloc_count;
    int64_t child_alloc_bytes;
    int64_t arg_set;
};

struct span_table;

struct span_table *span_table_create(struct store *store);

/* Rows get the ids 1, 2, 3... in the order of these calls. */
void span_table_begin(struct span_table *table, const struct span_row *row);
void span_table_end(struct span_table *table, int64_t id, const struct span_row *row);

/* Writes the rows that still wait, and frees the table. */
void span_table_finish(struct span_table *table);

#endif

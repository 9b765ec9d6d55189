/* The call tree of what is selected, and its sums by path, name and detail. */
#ifndef ANALYZER_QUERY_SELECTION_TREE_H
#define ANALYZER_QUERY_SELECTION_TREE_H

#include "analyzer/base/map.h"
#include "analyzer/sink/rollup/durations.h"
#include "analyzer/sink/rollup/latecomers.h"

enum match {
    MATCH_IN = 1,
    MATCH_FOCUS = 2,
    MATCH_HIDE = 4,
};

enum grouping {
    PER_PATH,
    PER_NAME,
    PER_DETAIL,
    GROUPING_COUNT,
};

/* QUERY_UNKNOWN where the input gives none. */
struct amounts {
    int64_t dur, bytes, count;
};

struct sum_row {
    int64_t key;    /* a path's id, or a name's */
    int64_t detail; /* by detail */
    int64_t name;   /* by path, like the next three */
    uint32_t parent, depth;
    bool overlaps;

    bool is_used;
    int64_t calls, min_dur, max_dur;
    struct amounts total, self;
    struct timed_span slowest;
    struct durations durations; /* by name */
    latecomers late;            /* by detail, in the row for those past the limit, which has none */
};

/* Rows count from 1. */
struct sum_rows {
    ARRAY(struct sum_row) rows;
    struct map by_key;
};

struct selected_tree {
    struct sum_rows by[GROUPING_COUNT];
    struct map rows_by_old_path;
    int64_t last_path_id;
};

static inline struct sum_row *tree_at(const struct selected_tree *tree, enum grouping by,
                                      uint32_t row)
{
    return &tree->by[by].rows.items[row - 1];
}

/* Finds or adds a path's row. A new one gets `id`. `parent` is a row, or 0. */
uint32_t tree_path(struct selected_tree *tree, uint32_t parent, int64_t name, bool overlaps,
                   int64_t id);
uint32_t tree_row(struct selected_tree *tree, enum grouping by, int64_t name, int64_t detail);

void amounts_add(struct amounts *sum, struct amounts part);

struct summed_span {
    int64_t id;
    int64_t detail; /* 0 unless the row is one by detail */
    struct amounts total, self;
    bool is_outermost; /* in the row; only then does `total` count */
};

void tree_add_span(struct sum_row *row, struct summed_span span);

/* Allocations on a path whose spans are not selected themselves. */
void tree_add_allocations(struct selected_tree *tree, uint32_t path, struct amounts amounts);

/* Gives rows to a path and to those above it, whatever they cost. */
void tree_keep_path(struct selected_tree *tree, uint32_t path);

/* Into the empty tables of roll-ups. */
void tree_write(struct selected_tree *tree, struct store *store);
void tree_free(struct selected_tree *tree);

#endif

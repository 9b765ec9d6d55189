/* A call tree whose functions are read from a digest as they are needed. Reading appends nodes, and
 * may move them all. With no digest it is a plain tree, all of which is read. */
#ifndef ANALYZER_QUERY_FUNCTIONS_LAZY_TREE_H
#define ANALYZER_QUERY_FUNCTIONS_LAZY_TREE_H

#include "analyzer/query/spans/call_tree.h"
#include "analyzer/sink/digest/digest.h"

/* How a figure of the digest gets into a node's cost. Those that share their slots add up. */
struct shown_figure {
    size_t column; /* of its total; its self is the next */
    enum figure total, self;
};

struct lazy_tree {
    struct call_tree tree;
    struct digest *digest;
    struct columns *rows;
    struct shown_figure shown[2]; /* a row's weight is in the first one's slot */
    size_t shown_count;
    bool is_signed;
    bool omits_weightless;
    size_t first_borrowed; /* the node from which on the names are the digest's */
    size_t capacity;
};

/* Rows of the digest, from `first` up to `end`. */
struct row_range {
    uint32_t first, end;
};

/* For whoever builds one, once the tree has its other nodes. Free it whatever the result. */
bool lazy_tree_attach(struct lazy_tree *lazy, struct digest *digest, const struct weights *weights,
                      enum digest_part part, struct error *error);
void lazy_tree_show(struct lazy_tree *lazy, const struct measure *source,
                    const struct measure *slots);
/* Makes a node of a row, and does not link it. */
void lazy_tree_append(struct lazy_tree *lazy, uint32_t parent, uint32_t row);
/* Reads all of a small tree. False if any reading has failed. */
bool lazy_tree_settle(struct lazy_tree *lazy, struct error *error);

void lazy_tree_free(struct lazy_tree *lazy);

/* Gives the node its children, largest first, if it lacks them. On failure it still does. */
bool lazy_tree_read(struct lazy_tree *lazy, uint32_t node, struct error *error);
bool lazy_tree_read_all(struct lazy_tree *lazy, struct error *error);

/* The row of the heaviest function of that name, if that is not read; else 0. */
uint32_t lazy_tree_find_heaviest(const struct lazy_tree *lazy, const char *wanted);

/* The first node after `from` that is to be read on the way to the row; 0 if there is none. */
uint32_t lazy_tree_find_way(const struct lazy_tree *lazy, uint32_t row, uint32_t from);

/* These stay within the digest and lead only forward, even if it is damaged. */
static inline struct row_range lazy_tree_below(const struct lazy_tree *lazy, uint32_t row,
                                               enum function_column extent)
{
    const uint64_t distance = (uint64_t)columns_at(lazy->rows, FUNCTION_TO_CHILDREN, row);
    if (distance == 0 || distance >= lazy->rows->rows - row)
        return (struct row_range){0, 0};
    const uint32_t first = row + (uint32_t)distance;
    const uint64_t count = (uint64_t)columns_at(lazy->rows, extent, row);
    return (struct row_range){first,
                              count <= lazy->rows->rows - first ? first + (uint32_t)count : first};
}

static inline uint32_t lazy_tree_name(const struct lazy_tree *lazy, uint32_t row)
{
    const uint64_t name = (uint64_t)columns_at(lazy->rows, FUNCTION_NAME, row);
    return name - 1 < lazy->digest->names.texts.count ? (uint32_t)name : UNKNOWN_NAME;
}

static inline int64_t lazy_tree_figure(const struct lazy_tree *lazy, uint32_t row, bool self)
{
    const int64_t first = columns_at(lazy->rows, lazy->shown[0].column + self, row);
    return lazy->shown_count > 1 && lazy->shown[1].total == lazy->shown[0].total
               ? digest_add(first, columns_at(lazy->rows, lazy->shown[1].column + self, row))
               : first;
}

static inline int64_t lazy_tree_weight(const struct lazy_tree *lazy, uint32_t row)
{
    return lazy_tree_figure(lazy, row, false);
}

static inline bool lazy_tree_has(const struct lazy_tree *lazy, uint32_t row)
{
    return !lazy->omits_weightless || lazy_tree_weight(lazy, row) > 0;
}

#endif

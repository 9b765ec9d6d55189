/* The rows of a lazy tree's digest that have certain names, to search what is not read. */
#ifndef ANALYZER_QUERY_FUNCTIONS_ROW_SET_H
#define ANALYZER_QUERY_FUNCTIONS_ROW_SET_H

#include "analyzer/query/functions/lazy_tree.h"

/* A zeroed one is empty. */
struct row_set {
    uint64_t *words;
    uint32_t *counts; /* of the rows before each word */
};

/* `is_wanted` goes by the digest's names. Ask digest_check() afterwards. */
struct row_set row_set_find(const struct lazy_tree *lazy, const bool *is_wanted, bool needs_weight);
void row_set_free(struct row_set *set);

static inline bool row_set_has(const struct row_set *set, uint32_t row)
{
    return set->words != NULL && (set->words[row / 64] >> row % 64 & 1) != 0;
}

/* These look at the descendants of a row, and at none for 0. */
size_t row_set_count(const struct row_set *set, const struct lazy_tree *lazy, uint32_t row);

/* Only those that are in `other`, lie under one that is, or lead to one. */
size_t row_set_count_near(const struct row_set *set, const struct row_set *other,
                          const struct lazy_tree *lazy, uint32_t row);

/* Of the outermost ones. */
int64_t row_set_weigh(const struct row_set *set, const struct lazy_tree *lazy, uint32_t row);

#endif

/* What on one side goes with what on the other: runs that took turns, and renamed programs. */
#ifndef ANALYZER_DIFF_MATCHING_H
#define ANALYZER_DIFF_MATCHING_H

#include "analyzer/diff/diff.h"

/* Stores how many pairs the runs make; 0 unless they took turns, as `is_given` asserts. */
bool matching_count_pairs(struct diff_side old, struct diff_side new, bool is_given, size_t *pairs,
                          struct error *error);

/* The programs that only one side ran, in the order of their starts: a name in `old` and its new
 * name have the same id. Both are empty unless each side has as many. */
struct renamings {
    struct intern_table old;
    struct intern_table new;
    size_t programs; /* the names after theirs are those of their threads */
};

/* Free them either way. */
bool matching_find_renamings(struct diff_side old, struct diff_side new, struct renamings *found,
                             struct error *error);
void renamings_free(struct renamings *renamings);

#endif

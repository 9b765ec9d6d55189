/* Chooses and places the boxes of a flame graph, within limits that do not depend on the input. */
#ifndef ANALYZER_EXPORT_FLAME_LAYOUT_H
#define ANALYZER_EXPORT_FLAME_LAYOUT_H

#include "analyzer/export/flame_tree.h"

enum {
    FLAME_MOST_FRAMES = 1500,
    FLAME_MOST_DEPTH = 120,
    FLAME_NARROWEST = 1000, /* a frame has at least one part in this many */
};

struct flame_box {
    uint32_t node;   /* for a box of folded frames, their caller */
    uint32_t folded; /* how many frames it stands for; 0 if it is one itself */
    uint32_t depth;
    double left, width; /* as parts of 1 */
    int64_t total[FLAME_SIDES];
};

struct flame_layout {
    ARRAY(struct flame_box) boxes; /* empty if nothing has a cost */
    uint32_t depth;                /* of the deepest box; the whole has 0 */
    int64_t too_narrow, too_deep;  /* frames that have no box of their own */
};

/* The widest callee comes first. A stack's own part is as wide as the larger of its two sides, so
 * what is gone still shows. Free `boxes`. */
struct flame_layout flame_layout_of(const struct flame_tree *tree);

#endif

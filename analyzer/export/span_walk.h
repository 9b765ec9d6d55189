/* Goes through all spans, each parent around its children, and keeps only the open ones. */
#ifndef ANALYZER_EXPORT_SPAN_WALK_H
#define ANALYZER_EXPORT_SPAN_WALK_H

#include "analyzer/export/job.h"

struct span_visitor {
    /* More of `span`'s. They come first in the row, and the walk's own after them. */
    const char *columns;
    size_t state_size; /* of what the visitor keeps for an open span; it starts zeroed */
    void (*enter)(void *context, sqlite3_stmt *row, void *state, void *parent_state);
    void (*leave)(void *context, void *state);
    void *context;
};

/* Spans of different tracks interleave. Every span that is entered is left, also on failure. */
void span_walk(struct export_job *job, const struct span_visitor *visitor);

#endif

#include "analyzer/export/span_walk.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"

#include <stdlib.h>
#include <sys/queue.h>

struct walked_span {
    LIST_ENTRY(walked_span) link;
    struct walked_span *parent;
    int64_t id;
    int64_t last_child_id;
    int64_t open_children; /* more than one only in a damaged database */
    max_align_t state[];
};

struct walk {
    struct export_job *job;
    const struct span_visitor *visitor;
    struct map open_by_id;
    LIST_HEAD(, walked_span) open; /* the latest first */
};

static void leave(struct walk *walk, struct walked_span *span)
{
    walk->visitor->leave(walk->visitor->context, span->state);
    map_remove(&walk->open_by_id, (uint64_t)span->id);
    LIST_REMOVE(span, link);
    free(span);
}

static void fail_as_damaged(struct walk *walk, int64_t id)
{
    job_fail(walk->job, "the database is damaged: span %jd does not fit into its tree",
             (intmax_t)id);
}

static void take_span(void *context, sqlite3_stmt *row)
{
    struct walk *walk = context;
    const int own_columns = sqlite3_column_count(row) - 3;
    const int64_t id = sqlite3_column_int64(row, own_columns);
    const int64_t parent_id = sqlite3_column_int64(row, own_columns + 1);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds integers */
    struct walked_span *parent = (void *)(uintptr_t)map_get(&walk->open_by_id, (uint64_t)parent_id);
    if (parent_id != 0 && (parent == NULL || id > parent->last_child_id))
        fail_as_damaged(walk, id);
    if (walk->job->failed)
        return;
    struct walked_span *span = memory_zeroed(1, sizeof *span + walk->visitor->state_size);
    span->parent = parent;
    span->id = id;
    span->last_child_id = sqlite3_column_int64(row, own_columns + 2);
    LIST_INSERT_HEAD(&walk->open, span, link);
    walk->visitor->enter(walk->visitor->context, row, span->state,
                         parent != NULL ? parent->state : NULL);
    if (parent != NULL)
        parent->open_children++;
    if (span->last_child_id != 0) {
        map_add(&walk->open_by_id, (uint64_t)id, (uintptr_t)span);
        return;
    }
    /* A leaf ends at once, and with it each span whose last child has ended. */
    for (bool is_over = true; is_over; span = parent) {
        parent = span->parent;
        is_over =
            parent != NULL && --parent->open_children == 0 && parent->last_child_id == span->id;
        leave(walk, span);
    }
}

void span_walk(struct export_job *job, const struct span_visitor *visitor)
{
    struct walk walk = {.job = job, .visitor = visitor};
    char *sql = memory_format("SELECT %s, id, parent_id, last_child_id FROM span ORDER BY id",
                              visitor->columns);
    job_rows(job, sql, take_span, &walk);
    free(sql);
    for (struct walked_span *span = LIST_FIRST(&walk.open), *next; span != NULL; span = next) {
        next = LIST_NEXT(span, link);
        fail_as_damaged(&walk, span->id);
        leave(&walk, span);
    }
    map_free(&walk.open_by_id);
}

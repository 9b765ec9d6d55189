#include "analyzer/query/timeline/trail.h"

#include "analyzer/base/map.h"
#include "analyzer/query/cost.h"

#define AROUND                                                                         \
    "WITH RECURSIVE around(id) AS (SELECT ?1 UNION ALL SELECT parent_id FROM around a" \
    " JOIN _span s USING (id) WHERE parent_id < a.id) "

static const char request_sql[] =
    AROUND "SELECT id, 1 << 62 FROM _request WHERE id = ?1 UNION ALL"
           " SELECT request, span_id FROM _request_span WHERE span_id IN around ORDER BY 2 DESC, 1";
static const char request_spans_sql[] =
    "SELECT ?1 UNION ALL SELECT span_id FROM _request_span WHERE request = ?1 LIMIT ?2";

static const char flowing_sql[] =
    AROUND "SELECT id FROM around WHERE EXISTS (SELECT 1 FROM _flow WHERE slice_out = around.id)"
           " OR EXISTS (SELECT 1 FROM _flow WHERE slice_in = around.id) ORDER BY id DESC";
/* Never back and then forward again, which would reach every task of the pass that made this one.
 * A mark stands for the span that it lies in. */
static const char flow_sql[] =
    "WITH RECURSIVE earlier(id) AS (SELECT ?1 UNION SELECT slice_out FROM earlier e"
    "  JOIN _flow ON slice_in = e.id LIMIT ?2),"
    " later(id) AS (SELECT ?1 UNION SELECT slice_in FROM later l"
    "  JOIN _flow ON slice_out = l.id LIMIT ?2)"
    " SELECT coalesce((SELECT span_id FROM _mark WHERE id = r.id), id)"
    " FROM (SELECT id FROM earlier UNION ALL SELECT id FROM later) r";

bool timeline_has_trails(struct timeline_reader *reader)
{
    return sequence_number(timeline_locked(reader),
                           "SELECT 1 FROM _request UNION ALL SELECT 1 FROM _flow") != 0;
}

static int compare_spans(const void *left, const void *right)
{
    const struct timeline_span *a = left;
    const struct timeline_span *b = right;
    return a->ts != b->ts     ? figure_order(a->ts, b->ts, true)
           : a->end != b->end ? figure_order(a->end, b->end, false)
                              : figure_order(a->id, b->id, true);
}

void timeline_trail(struct timeline_reader *reader, int64_t id, timeline_span_list *trail)
{
    const char *sql = request_spans_sql;
    sqlite3_stmt *row = TIMELINE_ROW(reader, request_sql, id);
    if (row == NULL) {
        sql = flow_sql;
        row = TIMELINE_ROW(reader, flowing_sql, id);
    }
    trail->count = 0;
    if (row == NULL)
        return;
    struct map seen = {0};
    for (row = TIMELINE_ROW(reader, sql, sqlite3_column_int64(row, 0), LONGEST_TRAIL);
         row != NULL && trail->count < LONGEST_TRAIL; row = sequence_next_row(&reader->sql, row)) {
        struct timeline_span span;
        if (timeline_span(reader, sqlite3_column_int64(row, 0), &span) &&
            map_add(&seen, (uint64_t)span.id, 1))
            ARRAY_PUSH(trail, span);
    }
    map_free(&seen);
    if (trail->count > 0)
        qsort(trail->items, trail->count, sizeof *trail->items, compare_spans);
}

#include "analyzer/query/spans/open_spans.h"

#include "analyzer/query/rows.h"

static void take_span(void *context, sqlite3_stmt *row)
{
    open_span_list *spans = context;
    const struct open_span span = {
        .upid = row_number(row, 0),
        .utid = row_number(row, 1),
        .tid = row_number(row, 2),
        .thread_name = row_text(row, 3),
        .name = row_text(row, 4),
        .detail = row_optional_text(row, 5),
        .dur = row_number(row, 6),
        .count = row_number(row, 7),
    };
    ARRAY_PUSH(spans, span);
}

bool open_spans_load(sqlite3 *db, open_span_list *spans, struct error *error)
{
    *spans = (open_span_list){0};
    if (rows_each(db,
                  "SELECT s.upid, utid, t.tid, t.name, s.name, s.detail, s.dur, 1,"
                  "  0 AS is_threadless, t.is_main_thread AS is_main, s.depth AS place"
                  " FROM unfinished_span AS s JOIN thread AS t USING (utid)"
                  " WHERE s.kind != 'thread'"
                  " UNION ALL SELECT s.upid, NULL, NULL, t.name, s.name, s.detail, max(s.dur),"
                  "  count(*), 1, t.name = 'requests', -max(s.dur)"
                  " FROM unfinished_span AS s JOIN _unfinished AS u USING (id)"
                  " JOIN _track AS t ON t.id = u.track WHERE s.utid IS NULL AND s.upid NOT NULL"
                  " GROUP BY s.upid, t.name, s.name"
                  " ORDER BY 1, is_threadless, is_main DESC, 2, 4, place",
                  take_span, spans, error))
        return true;
    open_spans_free(spans);
    return false;
}

void open_spans_free(open_span_list *spans)
{
    for (size_t i = 0; i < spans->count; i++) {
        free(spans->items[i].thread_name);
        free(spans->items[i].name);
        free(spans->items[i].detail);
    }
    ARRAY_FREE(spans);
}

size_t open_spans_find(const open_span_list *spans, int64_t upid)
{
    size_t low = 0;
    size_t high = spans->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (spans->items[middle].upid < upid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

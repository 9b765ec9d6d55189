/* Getting from one item of a timeline to another, in sight or not. */
#include "analyzer/query/timeline/timeline.h"

#include "analyzer/base/map.h"
#include "analyzer/query/timeline/levels.h"

static bool step_note(struct timeline_reader *reader, const struct timeline_lane *lane,
                      struct timeline_item *item, bool forward)
{
    const int64_t from = item->ts + (forward ? 1 : -1);
    bool found = false;
    for (int kind = TIMELINE_MARK; kind <= TIMELINE_DEATH; kind++) {
        struct timeline_item note;
        if (timeline_note(reader, lane, (enum timeline_item_kind)kind, from, forward, &note) &&
            (!found || (forward ? note.ts <= item->ts : note.ts >= item->ts))) {
            *item = note;
            found = true;
        }
    }
    return found;
}

static bool step_forward(struct timeline_reader *reader, struct timeline_span *span)
{
    const int depth = span->depth;
    struct timeline_span last = *span;
    while (last.last_child_id != 0 && timeline_span(reader, last.last_child_id, &last))
        continue;
    if (!timeline_span(reader, timeline_first_from(reader, last.track, last.ts, last.id + 1), span))
        return false;
    while (span->depth < depth && span->last_child_id != 0 &&
           timeline_span(reader, timeline_first_from(reader, span->track, span->ts, span->id + 1),
                         span))
        continue;
    return true;
}

static bool step_back(struct timeline_reader *reader, struct timeline_span *span)
{
    const int depth = span->depth;
    while (span->previous_id == 0)
        if (!timeline_span(reader, span->parent_id, span))
            return false;
    if (!timeline_span(reader, span->previous_id, span))
        return false;
    while (span->depth < depth && timeline_span(reader, span->last_child_id, span))
        continue;
    return true;
}

bool timeline_step(struct timeline_reader *reader, const struct timeline_lane *lane,
                   struct timeline_item *item, bool forward)
{
    if (lane->is_level)
        return timeline_level(reader, lane, item->ts + (forward ? 1 : -1), forward, item);
    struct timeline_item sample;
    if (item->row == TIMELINE_STATE_ROW) {
        const bool found = timeline_note(reader, lane, TIMELINE_SAMPLE,
                                         item->ts + (forward ? 1 : -1), forward, &sample);
        *item = found ? sample : *item;
        return found;
    }
    if (item->row == TIMELINE_NOTE_ROW)
        return step_note(reader, lane, item, forward);
    struct timeline_span span;
    if (item->kind != TIMELINE_SPAN || !timeline_span(reader, item->id, &span) ||
        !(forward ? step_forward : step_back)(reader, &span))
        return false;
    *item = timeline_span_item(&span);
    return true;
}

struct search {
    struct timeline_reader *reader;
    struct timeline_search wanted;
    struct map names, details, arg_sets; /* sets of those accepted */
};

static void accept_texts(struct search *search, const char *sql, struct map *ids)
{
    for (sqlite3_stmt *row = sequence_row(timeline_locked(search->reader), sql, NULL, 0);
         row != NULL; row = sequence_next_row(&search->reader->sql, row)) {
        const char *text = (const char *)sqlite3_column_text(row, 1);
        if (text != NULL && search->wanted.accepts_text(search->wanted.context, text))
            map_add(ids, (uint64_t)sqlite3_column_int64(row, 0), 1);
    }
}

/* A set with a positive id holds only a detail. */
static void accept_arguments(struct search *search)
{
    static const char sql[] = "SELECT arg_set_id, key, coalesce(display_value, 'null') FROM args"
                              " WHERE arg_set_id < 0";
    for (sqlite3_stmt *row = sequence_row(timeline_locked(search->reader), sql, NULL, 0);
         row != NULL; row = sequence_next_row(&search->reader->sql, row))
        if (search->wanted.accepts_argument(search->wanted.context, sequence_text(row, 1),
                                            sequence_text(row, 2)))
            map_add(&search->arg_sets, (uint64_t)sqlite3_column_int64(row, 0), 1);
}

static int64_t scan(struct search *search, bool forward, int64_t low, int64_t high)
{
#define SPANS_BETWEEN \
    "SELECT id, name, detail, arg_set FROM _span WHERE id BETWEEN ? AND ? AND ts NOT NULL"
    const char *sql = forward ? SPANS_BETWEEN " ORDER BY id" : SPANS_BETWEEN " ORDER BY id DESC";
    for (sqlite3_stmt *row = TIMELINE_ROW(search->reader, sql, low, high); row != NULL;
         row = sequence_next_row(&search->reader->sql, row))
        if (map_get(&search->names, (uint64_t)sqlite3_column_int64(row, 1)) != 0 ||
            map_get(&search->details, (uint64_t)sqlite3_column_int64(row, 2)) != 0 ||
            map_get(&search->arg_sets, (uint64_t)sqlite3_column_int64(row, 3)) != 0)
            return sqlite3_column_int64(row, 0);
    return 0;
}

int64_t timeline_find(struct timeline_reader *reader, int64_t from_id, bool forward,
                      struct timeline_search wanted)
{
    struct search search = {.reader = reader, .wanted = wanted};
    accept_texts(&search, "SELECT id, text FROM _summary CROSS JOIN _name ON id = name",
                 &search.names);
    accept_texts(&search, "SELECT id, text FROM _detail", &search.details);
    accept_arguments(&search);
    int64_t found = 0;
    if (search.names.count + search.details.count + search.arg_sets.count > 0) {
        found = forward ? scan(&search, true, from_id + 1, INT64_MAX)
                        : scan(&search, false, 0, from_id - 1);
        if (found == 0)
            found = forward ? scan(&search, true, 0, from_id)
                            : scan(&search, false, from_id, INT64_MAX);
    }
    map_free(&search.names);
    map_free(&search.details);
    map_free(&search.arg_sets);
    return found;
}

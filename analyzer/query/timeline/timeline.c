/* What is open at a moment is among the last span begun before it and that span's ancestors. So one
 * search at the end of each column finds every wide span, and stands for the narrow ones. */
#include "analyzer/query/timeline/timeline.h"

#include "analyzer/query/timeline/levels.h"

struct reading {
    struct timeline_reader *reader;
    const struct timeline_lane *lane;
    struct timeline_window window;
    int rows;
    timeline_item_list *items;
};

struct timeline_item timeline_span_item(const struct timeline_span *span)
{
    return (struct timeline_item){
        .kind = TIMELINE_SPAN,
        .row = span->depth,
        .id = span->id,
        .ts = span->ts,
        .end = span->end,
        .name = span->name,
        .detail = span->detail,
        .is_task = span->kind == SPAN_TASK,
        .unfinished = span->unfinished,
        .has_arguments = span->has_arguments,
    };
}

static void keep(struct reading *reading, struct timeline_item item)
{
    const struct timeline_window window = reading->window;
    if (item.row < reading->rows && item.ts < timeline_window_end(window) &&
        (item.end > window.ts || item.ts >= window.ts))
        ARRAY_PUSH(reading->items, item);
}

static void keep_span(struct reading *reading, int64_t id)
{
    struct timeline_span span;
    if (timeline_span(reading->reader, id, &span))
        keep(reading, timeline_span_item(&span));
}

/* The last moment of the column that holds `ts`, which is within the window. */
static int64_t column_end(struct timeline_window window, int64_t ts)
{
    return ts + (window.step - 1 - (ts - window.ts) % window.step);
}

/* Keeps a span and its ancestors that are newer than `known_id`; the older were kept with that.
 * Returns until when the last row is taken. */
static int64_t keep_stack(struct reading *reading, int64_t id, int64_t known_id)
{
    int64_t taken_until = INT64_MIN;
    struct timeline_span span = {.parent_id = id};
    while (span.parent_id > known_id && timeline_span(reading->reader, span.parent_id, &span)) {
        if (span.depth >= reading->rows)
            continue;
        keep(reading, timeline_span_item(&span));
        if (span.depth == reading->rows - 1)
            taken_until = span.end;
        if (span.end - span.ts < reading->window.step)
            continue;
        /* A narrow span just before a wide one begins or ends may have a cell to itself. */
        if (span.previous_id > known_id)
            keep_span(reading, span.previous_id);
        if (span.depth + 1 < reading->rows)
            keep_span(reading, span.last_child_id);
    }
    return taken_until;
}

static void read_spans(struct reading *reading)
{
    const struct timeline_window window = reading->window;
    int64_t known_id = 0;
    for (int64_t ts = window.ts - 1;;) {
        int64_t next = INT64_MAX;
        const int64_t id =
            timeline_seek(reading->reader, reading->lane->track, ts, window.step / 4, &next);
        const int64_t taken_until = keep_stack(reading, id, known_id);
        known_id = id > known_id ? id : known_id;
        next = taken_until > next ? taken_until : next;
        next = next > ts ? next : ts + 1;
        if (next >= timeline_window_end(window))
            return;
        ts = column_end(window, next);
    }
}

#define NOTES(columns, table, key)                                                   \
    {                                                                                \
        "SELECT rowid, ts, " columns " FROM " table " WHERE " key " = ? AND ts <= ?" \
        " ORDER BY ts DESC",                                                         \
            "SELECT rowid, ts, " columns " FROM " table " WHERE " key                \
            " = ? AND ts >= ? ORDER BY ts"                                           \
    }

bool timeline_note(struct timeline_reader *reader, const struct timeline_lane *lane,
                   enum timeline_item_kind kind, int64_t ts, bool forward,
                   struct timeline_item *note)
{
    static const char *const queries[][2] = {
        [TIMELINE_SAMPLE] =
            NOTES("dur, reason, stack_id, state, unfinished, holder_tid", "_sample", "utid"),
        [TIMELINE_MARK] = NOTES("0, name, 0, 0", "_mark", "track"),
        [TIMELINE_COLLECTION] = NOTES("dur, pool, cause, 0", "_gc", "utid"),
        [TIMELINE_GAP] = NOTES("dur, 0, 0, coalesce(lost_events, -1)", "_gap", "track"),
    };
    *note = (struct timeline_item){
        .kind = kind, .row = TIMELINE_NOTE_ROW, .ts = lane->end, .end = lane->end};
    if (kind == TIMELINE_DEATH)
        return lane->was_cut && (forward ? lane->end >= ts : lane->end <= ts);
    const int64_t key =
        kind == TIMELINE_COLLECTION || kind == TIMELINE_SAMPLE ? lane->utid : lane->track;
    sqlite3_stmt *row = TIMELINE_ROW(reader, queries[kind][forward], key, ts);
    if (row == NULL)
        return false;
    note->id = sqlite3_column_int64(row, 0);
    note->ts = timeline_time(row, 1);
    note->end = timeline_end_time(row, 1);
    note->name = sqlite3_column_int64(row, 3);
    if (kind == TIMELINE_SAMPLE) {
        note->row = TIMELINE_STATE_ROW;
        note->stack = sqlite3_column_int64(row, 4);
        note->holder_tid = sqlite3_column_int64(row, 7);
        note->is_wait = sqlite3_column_int(row, 5) != 0;
        note->unfinished = sqlite3_column_int(row, 6) != 0;
    } else {
        note->detail = sqlite3_column_int64(row, 4);
        note->lost_events = sqlite3_column_int64(row, 5);
    }
    return true;
}

/* The last to begin before the window, and in each column. */
static void read_notes(struct reading *reading, enum timeline_item_kind kind)
{
    const struct timeline_window window = reading->window;
    struct timeline_item note;
    for (int64_t ts = window.ts - 1;; ts = column_end(window, note.ts)) {
        if (timeline_note(reading->reader, reading->lane, kind, ts, false, &note))
            keep(reading, note);
        if (!timeline_note(reading->reader, reading->lane, kind, ts + 1, true, &note) ||
            note.ts <= ts || note.ts >= timeline_window_end(window))
            return;
    }
}

static int compare_items(const void *left, const void *right)
{
    const struct timeline_item *a = left;
    const struct timeline_item *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->ts != b->ts)
        return a->ts < b->ts ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void sort_without_repeats(timeline_item_list *items)
{
    if (items->count == 0)
        return;
    qsort(items->items, items->count, sizeof *items->items, compare_items);
    size_t kept = 1;
    for (size_t i = 1; i < items->count; i++)
        if (compare_items(&items->items[kept - 1], &items->items[i]) != 0)
            items->items[kept++] = items->items[i];
    items->count = kept;
}

void timeline_read(struct timeline_reader *reader, const struct timeline_lane *lane,
                   struct timeline_window window, int rows, timeline_item_list *items)
{
    struct reading reading = {reader, lane, window, rows, items};
    items->count = 0;
    if (lane->is_level)
        timeline_read_levels(reader, lane, window, items);
    else if (lane->height == 0)
        keep(&reading,
             (struct timeline_item){.kind = TIMELINE_LIFE, .ts = lane->ts, .end = lane->end});
    else if (rows > 0)
        read_spans(&reading);
    if (lane->has_samples)
        read_notes(&reading, TIMELINE_SAMPLE);
    for (int kind = TIMELINE_MARK; lane->has_notes && kind <= TIMELINE_DEATH; kind++)
        read_notes(&reading, (enum timeline_item_kind)kind);
    sort_without_repeats(items);
}

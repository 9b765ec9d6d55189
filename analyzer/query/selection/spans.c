/* One pass over the selected spans, for their sums and for what becomes of their rows. */
#include "analyzer/query/selection/state.h"

#include "analyzer/base/saturate.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/timeline/spans.h"
#include "analyzer/query/windows.h"

#include <sys/param.h>

struct open_span {
    int64_t id, ts, extent, detail;
    int64_t name, shape, arg_set; /* as stored */
    enum span_kind kind;
    uint32_t rows[GROUPING_COUNT]; /* 0 if it counts in none */
    bool outermost[GROUPING_COUNT];
    bool is_inside, is_focused, is_cut, ends_later;
    bool is_partly_unknown;
    bool has_kept_child;
    size_t shown; /* the place on the stack, from 1, of itself or else the nearest that is shown */
    int64_t depth, pass_id, last_child_id;
    struct amounts whole;    /* within the window; of a cut span, only the time */
    struct amounts stored;   /* of its children, by its own row */
    struct amounts seen;     /* of its children within the window */
    struct amounts hidden;   /* the own cost of hidden spans that is charged to it */
    struct amounts children; /* the selected cost of those that are shown as its children */
};

struct track {
    int64_t id, since, until;
    bool has_allocations;
    bool is_itemized; /* each of its allocations has a row */
    bool is_inexact;
    int64_t last_root_id, busy_dur;
    struct amounts total;
    stretch_set unknown;
    ARRAY(struct open_span) stack;
};

struct scan {
    struct selecting *selecting;
    struct timeline_reader reader;
    ARRAY(struct track) tracks;
    struct map tracks_by_id;         /* indexes plus one */
    struct map open[GROUPING_COUNT]; /* sets, by track and row */
    int64_t bytes_in_doubt;
};

static int64_t less(int64_t whole, int64_t part)
{
    return whole == QUERY_UNKNOWN ? whole : saturating_distance(MAX(part, 0), whole);
}

/* Zero in each figure that `like` knows. */
static struct amounts nothing(struct amounts like)
{
    return (struct amounts){less(like.dur, INT64_MAX), less(like.bytes, INT64_MAX),
                            less(like.count, INT64_MAX)};
}

/* When a span that crosses an edge allocated, only the allocations' own rows tell. */
static struct amounts own_cost(struct scan *scan, struct track *track, const struct open_span *span)
{
    const bool is_whole = !span->is_cut && !span->is_partly_unknown;
    struct amounts own = {less(span->whole.dur, is_whole ? span->stored.dur : span->seen.dur),
                          less(span->whole.bytes, span->stored.bytes),
                          less(span->whole.count, span->seen.count)};
    if (!span->is_cut || !track->has_allocations)
        return own;
    if (own.bytes > 0 && !track->is_itemized) {
        const bool matters = span->is_inside && span->is_focused;
        saturating_add(&scan->bytes_in_doubt, matters ? own.bytes : 0);
        track->is_inexact |= matters;
        return (struct amounts){own.dur, QUERY_UNKNOWN, QUERY_UNKNOWN};
    }
    sqlite3_stmt *row = TIMELINE_ROW(&scan->reader,
                                     "SELECT sum(bytes), sum(count) FROM _chosen_block"
                                     " JOIN _chosen_heap USING (upid, heap)"
                                     " WHERE cut_span = ? AND is_counted",
                                     span->id);
    return (struct amounts){own.dur, row != NULL ? sqlite3_column_int64(row, 0) : 0,
                            row != NULL ? sqlite3_column_int64(row, 1) : 0};
}

static struct cell cell_difference(int64_t whole, int64_t part, struct cell if_unknown)
{
    return whole != QUERY_UNKNOWN && part != QUERY_UNKNOWN ? cell_integer(whole - part)
                                                           : if_unknown;
}

/* Around a span in focus, another keeps its extent, and has no cost of its own. */
static void write_row(struct scan *scan, struct track *track, const struct open_span *span,
                      struct open_span *parent, struct amounts total, struct amounts self)
{
    struct selecting *selecting = scan->selecting;
    int64_t *last = parent != NULL ? &parent->last_child_id : &track->last_root_id;
    const int64_t previous = *last;
    *last = span->id;
    const int64_t path = tree_at(&selecting->tree, PER_PATH, span->rows[PER_PATH])->key;
    const int64_t shape = shape_at_depth(span->shape, span->depth) &
                          ~(int64_t)(span->ends_later ? SPAN_UNFINISHED : 0);
    if (selecting->with_rows)
        STORE_INSERT(selecting->store, "_span", cell_id(parent != NULL ? parent->id : 0),
                     cell_integer(previous != 0 ? span->id - previous : 0), cell_id(track->id),
                     cell_id(path), cell_integer(span->name), cell_signed(span->ts),
                     cell_integer(shape), cell_integer(span->detail), cell_signed(span->extent),
                     cell_difference(span->extent, self.dur, cell_integer(0)),
                     cell_integer(span->last_child_id != 0 ? span->last_child_id - span->id : 0),
                     cell_signed(total.bytes), cell_signed(total.count),
                     cell_difference(total.bytes, self.bytes, cell_id(0)),
                     cell_integer(span->arg_set), cell_id(span->id));
    if (span->kind < SPAN_PASS)
        return;
    const int recursion = span->outermost[PER_NAME]                                     ? 0
                          : span->rows[PER_DETAIL] != 0 && !span->outermost[PER_DETAIL] ? 2
                                                                                        : 1;
    STORE_INSERT(selecting->store, "_chosen_span", cell_id(span->id), cell_id(span->id),
                 cell_id(path), cell_signed(span->ts), cell_signed(total.dur),
                 cell_signed(total.bytes), cell_integer(span->is_focused && !span->is_cut),
                 cell_id(parent != NULL ? parent->pass_id : 0), cell_integer(recursion));
}

static void count_shown(struct scan *scan, struct track *track, const struct open_span *span,
                        struct open_span *parent, struct amounts self)
{
    struct selected_tree *tree = &scan->selecting->tree;
    amounts_add(&self, span->hidden);
    struct amounts total = self;
    amounts_add(&total, span->children);
    /* Rows of totals need not add up. */
    if (span->is_focused && !span->is_cut)
        total = span->whole;
    for (enum grouping by = 0; by < GROUPING_COUNT && span->rows[by] != 0; by++)
        tree_add_span(tree_at(tree, by, span->rows[by]),
                      (struct summed_span){span->id, by == PER_DETAIL ? span->detail : 0, total,
                                           self, span->outermost[by]});
    if (total.dur != QUERY_UNKNOWN)
        durations_add(&tree_at(tree, PER_NAME, span->rows[PER_NAME])->durations,
                      (struct timed_span){total.dur, span->id});
    write_row(scan, track, span, parent, total, self);
    amounts_add(parent != NULL ? &parent->children : &track->total, total);
    if (parent == NULL)
        saturating_add(&track->busy_dur,
                       MAX(span->kind == SPAN_THREAD ? span->children.dur : total.dur, 0));
}

static void leave(struct scan *scan, struct track *track)
{
    const struct open_span *span = &track->stack.items[--track->stack.count];
    struct open_span *above = track->stack.count > 0 ? ARRAY_LAST(&track->stack) : NULL;
    struct open_span *parent =
        above != NULL && above->shown != 0 ? &track->stack.items[above->shown - 1] : NULL;
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        if (span->outermost[by])
            map_remove(&scan->open[by], map_pair((uint32_t)track->id, span->rows[by]));
    if (above != NULL)
        amounts_add(&above->seen, span->whole);
    if (!span->is_inside || (!span->is_focused && !span->has_kept_child))
        return;
    const struct amounts own =
        span->is_focused ? own_cost(scan, track, span) : nothing(span->whole);
    if (above != NULL)
        above->has_kept_child = true;
    if (span->rows[PER_PATH] != 0) {
        count_shown(scan, track, span, parent, own);
    } else if (parent != NULL) {
        amounts_add(&parent->hidden, own);
        if (scan->selecting->with_rows)
            STORE_INSERT(scan->selecting->store, "_chosen_span", cell_id(span->id),
                         cell_id(parent->id));
    }
}

static void place(struct scan *scan, const struct track *track, const struct timeline_span *span,
                  const struct open_span *parent, struct open_span *open)
{
    struct selected_tree *tree = &scan->selecting->tree;
    uint32_t path = (uint32_t)map_get(&tree->rows_by_old_path, (uint64_t)span->path_id);
    /* A path past the roll-up's limit does not tell that it lies inside. */
    if (path == 0)
        path = tree_path(tree, parent != NULL ? parent->rows[PER_PATH] : 0, span->name, false,
                         ++tree->last_path_id);
    open->rows[PER_PATH] = path;
    open->rows[PER_NAME] = tree_row(tree, PER_NAME, span->name, 0);
    if (span->detail != 0)
        open->rows[PER_DETAIL] = tree_row(tree, PER_DETAIL, span->name, span->detail);
    for (enum grouping by = 0; by < GROUPING_COUNT && open->rows[by] != 0; by++)
        open->outermost[by] =
            map_add(&scan->open[by], map_pair((uint32_t)track->id, open->rows[by]), 1);
    open->shown = track->stack.count + 1;
    open->depth = parent != NULL ? parent->depth + 1 : 0;
    open->pass_id = span->kind == SPAN_PASS ? span->id : parent != NULL ? parent->pass_id : 0;
}

#define SCANNED_SPANS                                                              \
    "SELECT " TIMELINE_SPAN_COLUMNS ", child_dur, alloc_bytes, child_alloc_bytes," \
    " alloc_count FROM _span"

enum column {
    AT_TS = 8,
    AT_DUR,
    AT_SHAPE,
    AT_ARG_SET,
    AT_CHILD_DUR,
    AT_BYTES,
    AT_CHILD_BYTES,
    AT_COUNT,
};

static int64_t amount_at(sqlite3_stmt *row, int column, bool is_given)
{
    const int64_t amount = is_given ? row_number(row, column) : QUERY_UNKNOWN;
    return amount >= 0 ? amount : QUERY_UNKNOWN;
}

/* False if the span lies outside the window. */
static bool measure(const struct track *track, const struct timeline_span *span, sqlite3_stmt *row,
                    struct open_span *open)
{
    open->ts = row_number(row, AT_TS);
    open->whole = (struct amounts){amount_at(row, AT_DUR, true),
                                   amount_at(row, AT_BYTES, track->has_allocations),
                                   amount_at(row, AT_COUNT, track->has_allocations)};
    open->stored = (struct amounts){sqlite3_column_int64(row, AT_CHILD_DUR),
                                    sqlite3_column_int64(row, AT_CHILD_BYTES), 0};
    open->hidden = open->children = (struct amounts){QUERY_UNKNOWN, QUERY_UNKNOWN, QUERY_UNKNOWN};
    open->ends_later = span->end > track->until;
    open->is_cut = span->ts < track->since || open->ends_later;
    if (open->is_cut) {
        open->ts = MAX(span->ts, track->since);
        open->whole.dur = saturating_distance(open->ts, MIN(span->end, track->until));
    }
    open->extent = open->whole.dur;
    if (track->unknown.count > 0 && open->extent > 0 && open->ts != QUERY_UNKNOWN) {
        const struct time_range range = {open->ts, figure_add(open->ts, open->extent)};
        open->whole.dur -= stretches_overlap(&track->unknown, range);
        open->is_partly_unknown = open->whole.dur < open->extent;
    }
    return open->is_cut ? open->whole.dur > 0 : span->ts < track->until;
}

/* A track's spans come in the order of their begins. */
static void enter(struct scan *scan, sqlite3_stmt *row)
{
    const struct selecting *selecting = scan->selecting;
    const struct timeline_span span = timeline_span_of(row);
    const uint64_t index = map_get(&scan->tracks_by_id, (uint64_t)span.track);
    struct track *track = index != 0 ? &scan->tracks.items[index - 1] : NULL;
    struct open_span open = {.id = span.id,
                             .detail = span.detail,
                             .name = span.name,
                             .shape = sqlite3_column_int64(row, AT_SHAPE),
                             .arg_set = sqlite3_column_int64(row, AT_ARG_SET),
                             .kind = span.kind};
    if (track == NULL || !measure(track, &span, row, &open) ||
        (selecting->has_window && open.ts == QUERY_UNKNOWN))
        return;
    while (track->stack.count > 0 && ARRAY_LAST(&track->stack)->id > span.parent_id)
        leave(scan, track);
    const struct open_span *above = track->stack.count > 0 ? ARRAY_LAST(&track->stack) : NULL;
    if (span.parent_id != (above != NULL ? above->id : 0))
        return; /* an empty span on an edge, in a parent that lies outside */
    const uint64_t match = map_get(&selecting->name_matches, (uint64_t)span.name);
    open.is_inside = selecting->selection->of[SELECT_IN] == NULL || (match & MATCH_IN) ||
                     (above != NULL && above->is_inside);
    open.is_focused = selecting->selection->of[SELECT_FOCUS] == NULL || (match & MATCH_FOCUS) ||
                      (above != NULL && above->is_focused);
    open.shown = above != NULL ? above->shown : 0;
    if (open.is_inside && (open.shown == 0 || !(match & MATCH_HIDE)))
        place(scan, track, &span, open.shown != 0 ? &track->stack.items[open.shown - 1] : NULL,
              &open);
    ARRAY_PUSH(&track->stack, open);
}

static void enter_all(struct scan *scan, sqlite3_stmt *row)
{
    for (; row != NULL; row = sequence_next_row(&scan->reader.sql, row))
        enter(scan, row);
}

/* Those still open at the start are among the last span begun before it and its ancestors. */
static void enter_earlier_spans(struct scan *scan, const struct track *track)
{
    ARRAY(int64_t) ids = {0};
    struct timeline_span span = {
        .parent_id = timeline_seek(&scan->reader, track->id, track->since - 1, 0, NULL)};
    while (timeline_span(&scan->reader, span.parent_id, &span))
        ARRAY_PUSH(&ids, span.id);
    while (ids.count > 0)
        enter_all(scan, TIMELINE_ROW(&scan->reader, SCANNED_SPANS " WHERE id = ?",
                                     ids.items[--ids.count]));
    ARRAY_FREE(&ids);
}

static void scan_window(struct scan *scan)
{
    struct timeline_reader *reader = &scan->reader;
    for (size_t index = 0; index < scan->tracks.count; index++)
        enter_earlier_spans(scan, &scan->tracks.items[index]);
    /* The blocks of an input's tracks share ids, which are read once. */
    static const char blocks[] =
        "SELECT first_id, last_id, since, until FROM _chosen_track CROSS JOIN _block b"
        " ON track = id WHERE last_ts >= since AND first_ts BETWEEN coalesce((SELECT max(first_ts)"
        " FROM _block WHERE track = id AND first_ts < since), since) AND until ORDER BY first_id";
    static const char spans[] =
        SCANNED_SPANS " WHERE id BETWEEN max(?, ?) AND ? AND ts BETWEEN ? AND ?";
    int64_t unread = 0;
    for (sqlite3_stmt *block = sequence_row(timeline_locked(reader), blocks, NULL, 0);
         block != NULL; block = sequence_next_row(&reader->sql, block)) {
        const int64_t last = timeline_time(block, 1);
        enter_all(scan, TIMELINE_ROW(reader, spans, unread, timeline_time(block, 0), last,
                                     timeline_time(block, 2), timeline_time(block, 3)));
        unread = last >= unread ? last + 1 : unread;
    }
}

static void load_tracks(struct scan *scan)
{
    struct sequence *sql = &scan->selecting->sql;
    for (sqlite3_stmt *row = sequence_query(sql, "SELECT id, since, until, has_allocations,"
                                                 " c.upid IN (SELECT upid FROM _chosen_itemized)"
                                                 " FROM _chosen_track c JOIN _track USING (id)");
         sequence_step(sql, row);) {
        ARRAY_PUSH(&scan->tracks, (struct track){.id = sqlite3_column_int64(row, 0),
                                                 .since = sqlite3_column_int64(row, 1),
                                                 .until = sqlite3_column_int64(row, 2),
                                                 .has_allocations = sqlite3_column_int(row, 3),
                                                 .is_itemized = sqlite3_column_int(row, 4)});
        map_add(&scan->tracks_by_id, (uint64_t)ARRAY_LAST(&scan->tracks)->id, scan->tracks.count);
    }
}

static void load_unknown(struct scan *scan)
{
    struct sequence *sql = &scan->selecting->sql;
    for (sqlite3_stmt *row = sequence_query(
             sql, "SELECT id, ts, dur FROM _track t JOIN _chosen_track USING (id) JOIN _unknown u"
                  " ON u.upid = t.upid AND (u.utid IS NULL OR u.utid = t.utid)");
         sequence_step(sql, row);) {
        const uint64_t number = map_get(&scan->tracks_by_id, (uint64_t)row_number(row, 0));
        if (number != 0)
            stretches_add(&scan->tracks.items[number - 1].unknown, unknown_range(row, 1));
    }
}

static void finish_track(struct scan *scan, struct track *track)
{
    while (track->stack.count > 0)
        leave(scan, track);
    ARRAY_FREE(&track->stack);
    ARRAY_FREE(&track->unknown);
    STORE_INSERT(scan->selecting->store, "_chosen_sum", cell_id(track->id),
                 cell_integer(track->last_root_id != 0), cell_integer(track->busy_dur),
                 cell_if(!track->is_inexact, track->total.bytes),
                 cell_if(!track->is_inexact, track->total.count));
}

void spans_scan(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    /* Passes and tasks; and hidden spans, which have only `shown_id`. */
    sequence_run(sql,
                 "CREATE TEMP TABLE _chosen_span(id INTEGER PRIMARY KEY, shown_id INT,"
                 " path INT, ts INT, dur INT, bytes INT, is_whole, pass_id INT, recursion INT)");
    /* It is filled here, and hides the whole table only later. */
    if (selecting->with_rows)
        schema_add_table(sql, schema_table_find("_span"), "temp", IN_SELECTION);
    sequence_run(sql, "CREATE TEMP TABLE _chosen_sum(track INTEGER PRIMARY KEY, has_spans,"
                      " busy_dur INT, bytes INT, count INT)");
    struct scan scan = {.selecting = selecting, .reader.sql.db = sql->db};
    load_tracks(&scan);
    load_unknown(&scan);
    const bool has_spans_in_focus =
        selecting->selection->of[SELECT_FOCUS] == NULL || (selecting->matched_names & MATCH_FOCUS);
    if (has_spans_in_focus && selecting->has_window)
        scan_window(&scan);
    else if (has_spans_in_focus)
        enter_all(&scan, sequence_row(timeline_locked(&scan.reader), SCANNED_SPANS " ORDER BY id",
                                      NULL, 0));
    for (size_t index = 0; index < scan.tracks.count; index++)
        finish_track(&scan, &scan.tracks.items[index]);
    if (scan.bytes_in_doubt > 0)
        selecting_note(selecting,
                       "left out: up to %s that spans across the window's edges allocated "
                       "themselves, at times that are not known",
                       readable_size(scan.bytes_in_doubt).text);
    sequence_check(sql, scan.reader.sql.result);
    sequence_free(&scan.reader.sql);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        map_free(&scan.open[by]);
    ARRAY_FREE(&scan.tracks);
    map_free(&scan.tracks_by_id);
}

#include "analyzer/query/timeline/spans.h"

/* A statement left at a row would keep an interrupt alive and the schema locked. */
bool timeline_reader_check(struct timeline_reader *reader, struct error *error)
{
    const bool succeeded = reader->sql.failure == NULL ||
                           error_set(error, "the spans cannot be read: %s", reader->sql.failure);
    sequence_reset(&reader->sql);
    reader->holds_lock = false;
    return succeeded;
}

/* SQLite locks and examines the file anew for each look-up, unless a statement stands at a row. */
struct sequence *timeline_locked(struct timeline_reader *reader)
{
    if (!reader->holds_lock)
        sequence_row(&reader->sql, "SELECT id FROM _track", NULL, 0);
    reader->holds_lock = true;
    return &reader->sql;
}

static int64_t limited(int64_t time)
{
    return time > TIMELINE_LIMIT ? TIMELINE_LIMIT : time < -TIMELINE_LIMIT ? -TIMELINE_LIMIT : time;
}

int64_t timeline_time(sqlite3_stmt *row, int column)
{
    return limited(sqlite3_column_int64(row, column));
}

int64_t timeline_end_time(sqlite3_stmt *row, int column)
{
    const int64_t dur = timeline_time(row, column + 1);
    return limited(timeline_time(row, column) + (dur > 0 ? dur : 0));
}

struct timeline_span timeline_span_of(sqlite3_stmt *row)
{
    const int64_t id = timeline_time(row, 0);
    const int64_t parent = sqlite3_column_int64(row, 1);
    const int64_t previous = timeline_time(row, 2);
    const int64_t last_child = timeline_time(row, 3);
    const int64_t shape = sqlite3_column_int64(row, 10);
    /* Links that point the wrong way, in a damaged file, would make a walk endless. */
    return (struct timeline_span){
        .id = id,
        .parent_id = parent < id ? parent : 0,
        .previous_id = previous > 0 ? id - previous : 0,
        .last_child_id = last_child > 0 ? id + last_child : 0,
        .track = sqlite3_column_int64(row, 4),
        .path_id = sqlite3_column_int64(row, 5),
        .name = sqlite3_column_int64(row, 6),
        .detail = sqlite3_column_int64(row, 7),
        .ts = timeline_time(row, 8),
        .end = timeline_end_time(row, 8),
        .depth = shape_depth(shape),
        .kind = shape_kind(shape),
        .unfinished = (shape & SPAN_UNFINISHED) != 0,
        .inexact = (shape & SPAN_INEXACT) != 0,
        .has_arguments = sqlite3_column_int64(row, 11) != 0,
    };
}

bool timeline_span(struct timeline_reader *reader, int64_t id, struct timeline_span *span)
{
    static const char sql[] =
        "SELECT " TIMELINE_SPAN_COLUMNS " FROM _span WHERE id = ? AND ts IS NOT NULL";
    sqlite3_stmt *row = id != 0 ? TIMELINE_ROW(reader, sql, id) : NULL;
    if (row != NULL)
        *span = timeline_span_of(row);
    return row != NULL;
}

static const char *text_of(sqlite3_stmt *row)
{
    const char *text = row != NULL ? (const char *)sqlite3_column_text(row, 0) : NULL;
    return text != NULL ? text : "";
}

const char *timeline_name(struct timeline_reader *reader, int64_t name)
{
    return text_of(TIMELINE_ROW(reader, "SELECT text FROM _name WHERE id = ?", name));
}

const char *timeline_detail(struct timeline_reader *reader, int64_t detail)
{
    return text_of(TIMELINE_ROW(reader, "SELECT text FROM _detail WHERE id = ?", detail));
}

struct point {
    int64_t id, ts;
};

static struct point point_of(sqlite3_stmt *row, int column)
{
    return (struct point){timeline_time(row, column), timeline_time(row, column + 1)};
}

/* The track's first span among these ids; its id is 0 if there is none. */
static struct point first_among(struct timeline_reader *reader, int64_t track, int64_t from,
                                int64_t to)
{
    sqlite3_stmt *row = TIMELINE_ROW(
        reader, "SELECT id, ts FROM _span WHERE id BETWEEN ? AND ? AND track = ?", from, to, track);
    return row != NULL ? point_of(row, 0) : (struct point){0};
}

/* The block in which `ts` falls, or the last before it. */
static sqlite3_stmt *block_at(struct timeline_reader *reader, int64_t track, int64_t ts)
{
    return TIMELINE_ROW(reader,
                        "SELECT first_id, first_ts, last_id, last_ts FROM _block"
                        " WHERE track = ? AND first_ts <= ? ORDER BY first_ts DESC, first_id DESC",
                        track, ts);
}

static int64_t next_block_ts(struct timeline_reader *reader, int64_t track, int64_t ts)
{
    sqlite3_stmt *row = TIMELINE_ROW(
        reader, "SELECT first_ts FROM _block WHERE track = ? AND first_ts > ? ORDER BY first_ts",
        track, ts);
    return row != NULL ? timeline_time(row, 0) : INT64_MAX;
}

/* Narrows a block whose first span begins at or before `ts` and whose last begins after it.
 * Guesses by time and by halves take turns: the first is quick, and the second sure. */
static int64_t bisect(struct timeline_reader *reader, int64_t track, struct point low,
                      struct point high, int64_t ts, int64_t slack, int64_t *next_ts)
{
    for (bool by_time = true; high.id - low.id > 1; by_time = !by_time) {
        if (slack > 0 && ts - low.ts <= slack) {
            *next_ts = ts;
            return low.id;
        }
        const int64_t aim = ts - slack / 2;
        const double share = by_time ? (double)(aim - low.ts) / (double)(high.ts - low.ts) : 0.5;
        int64_t middle = low.id + 1 + (int64_t)(share * (double)(high.id - low.id - 1));
        middle = middle < high.id ? middle : high.id - 1;
        const struct point found = first_among(reader, track, middle, high.id - 1);
        if (found.id != 0 && found.ts <= ts)
            low = found;
        else
            high = (struct point){middle, found.id != 0 ? found.ts : high.ts};
    }
    *next_ts = high.ts;
    return low.id;
}

int64_t timeline_seek(struct timeline_reader *reader, int64_t track, int64_t ts, int64_t slack,
                      int64_t *next_ts)
{
    int64_t unwanted = 0;
    next_ts = next_ts != NULL ? next_ts : &unwanted;
    sqlite3_stmt *block = block_at(reader, track, ts);
    const struct point last = block != NULL ? point_of(block, 2) : (struct point){0, ts};
    if (last.ts > ts)
        return bisect(reader, track, point_of(block, 0), last, ts, slack, next_ts);
    *next_ts = next_block_ts(reader, track, ts);
    return last.id;
}

int64_t timeline_first_from(struct timeline_reader *reader, int64_t track, int64_t ts, int64_t id)
{
    const int64_t before = timeline_seek(reader, track, ts - 1, 0, NULL);
    id = id > before ? id : before + 1;
    sqlite3_stmt *block = TIMELINE_ROW(
        reader,
        "SELECT max(first_id, ?3), last_id FROM _block WHERE track = ?1 AND last_id >= ?3"
        " AND first_ts >= coalesce((SELECT max(first_ts) FROM _block"
        " WHERE track = ?1 AND first_ts < ?2), ?2) ORDER BY first_ts, first_id",
        track, ts, id);
    return block != NULL
               ? first_among(reader, track, timeline_time(block, 0), timeline_time(block, 1)).id
               : 0;
}

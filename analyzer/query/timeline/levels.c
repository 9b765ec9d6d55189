#include "analyzer/query/timeline/levels.h"

#include <sys/param.h>

/* A selection's window does not hide them, as it hides no span. */
#define CHANGES " FROM main._level WHERE track_id = ? AND "

static bool take_change(struct timeline_reader *reader, const struct timeline_lane *lane,
                        sqlite3_stmt *row, struct timeline_item *item)
{
    if (row == NULL || sqlite3_column_type(row, 0) == SQLITE_NULL)
        return false;
    *item = (struct timeline_item){.kind = TIMELINE_LEVEL,
                                   .id = sqlite3_column_int64(row, 0),
                                   .ts = timeline_time(row, 1),
                                   .level = sqlite3_column_double(row, 2)};
    row = TIMELINE_ROW(reader, "SELECT ts" CHANGES "ts > ? ORDER BY ts", lane->track, item->ts);
    item->end = MAX(row != NULL ? timeline_time(row, 0) : lane->end, item->ts);
    return true;
}

bool timeline_level(struct timeline_reader *reader, const struct timeline_lane *lane, int64_t ts,
                    bool forward, struct timeline_item *item)
{
    static const char later[] =
        "SELECT id, ts, value" CHANGES "ts >= ? ORDER BY ts, id DESC LIMIT 1";
    static const char earlier[] =
        "SELECT id, ts, value" CHANGES "ts <= ? ORDER BY ts DESC, id DESC";
    return take_change(reader, lane,
                       TIMELINE_ROW(reader, forward ? later : earlier, lane->track, ts), item);
}

void timeline_read_levels(struct timeline_reader *reader, const struct timeline_lane *lane,
                          struct timeline_window window, timeline_item_list *items)
{
    static const char highest[] = "SELECT id, ts, max(value)" CHANGES "ts BETWEEN ? AND ?";
    struct timeline_item item;
    if (timeline_level(reader, lane, window.ts - 1, false, &item) && item.end > window.ts)
        ARRAY_PUSH(items, item);
    for (int column = 0; column < window.columns; column++) {
        const int64_t first = window.ts + window.step * column;
        const int64_t last = first + window.step - 1;
        if (!take_change(reader, lane, TIMELINE_ROW(reader, highest, lane->track, first, last),
                         &item))
            continue;
        ARRAY_PUSH(items, item);
        if (timeline_level(reader, lane, last, false, &item))
            ARRAY_PUSH(items, item);
    }
}

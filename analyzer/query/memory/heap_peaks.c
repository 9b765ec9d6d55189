#include "analyzer/query/memory/heap_peaks.h"

#include "analyzer/query/rows.h"

static void take_peak(void *context, sqlite3_stmt *row)
{
    heap_peak_list *peaks = context;
    ARRAY_PUSH(peaks, (struct heap_peak){row_text(row, 0), row_number(row, 1), row_number(row, 2),
                                         row_optional_text(row, 3), row_number(row, 4)});
}

bool heap_peaks_load(sqlite3 *db, heap_peak_list *peaks, struct error *error)
{
    *peaks = (heap_peak_list){0};
    /* Beside max(), SQLite takes the other columns from the row that has the maximum. */
    return rows_each(
        db,
        "SELECT heap, peak, h.end_bytes, (SELECT name FROM call_tree WHERE id = path_id),"
        " held FROM (SELECT heap, upid, max(peak_bytes) AS peak, end_bytes"
        " FROM heap GROUP BY heap) h"
        " LEFT JOIN (SELECT heap, upid, path_id, max(peak_bytes) AS held"
        " FROM heap_path GROUP BY heap, upid) USING (heap, upid) ORDER BY 2 DESC, 1",
        take_peak, peaks, error);
}

void heap_peaks_free(heap_peak_list *peaks)
{
    for (size_t i = 0; i < peaks->count; i++) {
        free(peaks->items[i].heap);
        free(peaks->items[i].owner);
    }
    ARRAY_FREE(peaks);
}

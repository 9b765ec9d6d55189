#include "analyzer/readers/reports/scalac_run.h"

struct feed {
    struct sink *sink;
    uint32_t upid;
    struct sink_track *main;
    const struct scalac_row *phase; /* open on the main thread, or NULL */
};

static int compare_rows(const void *left, const void *right)
{
    const struct scalac_row *a = left;
    const struct scalac_row *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static void begin_row(struct sink_track *track, const struct scalac_row *row)
{
    const int64_t serial = row->phase_id + 1;
    if (row->kind == SCALAC_PHASE)
        sink_pass_begin(track, (struct sink_span){.ts = row->start, .name = row->name},
                        (struct sink_pass){.serial = serial});
    else
        sink_task_begin(track, (struct sink_span){.ts = row->start, .name = row->cause},
                        (struct sink_task){.pass_serial = serial, .pass_name = row->name});
    sink_cost(track, &row->cost);
}

static struct sink_track *begin_thread(const struct feed *feed, const struct scalac_row *row,
                                       int64_t start, bool is_main)
{
    return sink_thread_begin(feed->sink, &(struct sink_thread){.upid = feed->upid,
                                                               .tid = row->tid,
                                                               .start_ts = start,
                                                               .name = row->thread_name,
                                                               .is_main = is_main});
}

static void end_phase_by(struct feed *feed, int64_t ts)
{
    if (feed->phase == NULL || feed->phase->end > ts)
        return;
    sink_end(feed->main, feed->phase->end, 0);
    feed->phase = NULL;
}

static void feed_row(struct feed *feed, const struct scalac_row *row)
{
    end_phase_by(feed, row->start);
    if (row->kind == SCALAC_COLLECTION) {
        sink_collection(feed->main, &(struct sink_collection){.ts = row->start,
                                                              .dur = row->end - row->start,
                                                              .pool = row->name,
                                                              .cause = row->cause});
    } else if (row->kind == SCALAC_PHASE && feed->phase == NULL) {
        begin_row(feed->main, row);
        feed->phase = row;
    } else {
        /* A background thread writes one row. Phases overlap if two compilers share the file. */
        struct sink_track *track = begin_thread(feed, row, row->start, false);
        begin_row(track, row);
        sink_end(track, row->end, 0);
        sink_thread_end(track, row->end, false);
    }
}

void scalac_run_feed(scalac_run *run, struct sink *sink)
{
    if (run->count == 0)
        return;
    qsort(run->items, run->count, sizeof *run->items, compare_rows);
    struct sink_foreign_process process = {.pid = SINK_UNKNOWN,
                                           .start_ts = run->items[0].start,
                                           .start_wall_time = SINK_UNKNOWN,
                                           .name = "scalac"};
    const struct scalac_row no_phase = {.tid = SINK_UNKNOWN};
    const struct scalac_row *first_phase = &no_phase;
    for (size_t index = run->count; index-- > 0;) {
        const struct scalac_row *row = &run->items[index];
        process.end_ts = row->end > process.end_ts ? row->end : process.end_ts;
        first_phase = row->kind == SCALAC_PHASE ? row : first_phase;
    }
    struct feed feed = {.sink = sink, .upid = sink_foreign_process(sink, &process)};
    feed.main = begin_thread(&feed, first_phase, process.start_ts, true);
    for (size_t index = 0; index < run->count; index++)
        feed_row(&feed, &run->items[index]);
    end_phase_by(&feed, process.end_ts);
    sink_thread_end(feed.main, process.end_ts, false);
    for (size_t index = 0; index < run->count; index++)
        free(run->items[index].thread_name);
    run->count = 0;
}

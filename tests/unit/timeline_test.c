/* Random spans on interleaved threads. The expected values come from scanning them all. */
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/selection/apply.h"
#include "analyzer/query/timeline/timeline.h"
#include "tests/unit/support/sink_fixture.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    THREADS = 3,
    SPANS = 6000,
    MAX_DEPTH = 6,
};

static struct planned {
    int64_t ts, end;
    int thread, depth;
} spans[SPANS + 1]; /* by id */

static sqlite3 *db;
static struct timeline_reader reader;
static struct timeline timeline;
static struct error error;

static int64_t below(int64_t bound)
{
    static unsigned seed = 8;
    return rand_r(&seed) % bound;
}

/* Bursts with idle stretches between them, and events at the same moment. */
static int build(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    fixture_start(&fixture, true);
    fixture_input(&fixture, &(struct sink_process){.end_ts = SINK_UNKNOWN});
    struct {
        struct sink_track *track;
        int64_t now;
        int open[MAX_DEPTH], depth;
    } threads[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        threads[i].track = fixture_thread(&fixture, i + 1);
    for (int id = 1, at = 0; id <= SPANS;) {
        at = below(id < SPANS / 2 ? 2 : 900) == 0 ? (int)below(THREADS) : at;
        __typeof__(*threads) *thread = &threads[at];
        thread->now += below(100) == 0 ? below(20000) : below(3) * below(30);
        if (thread->depth == MAX_DEPTH || (thread->depth > 0 && below(2) == 0)) {
            spans[thread->open[--thread->depth]].end = thread->now;
            sink_end(thread->track, thread->now, 0);
            continue;
        }
        const char name[] = {(char)('a' + below(4)), '\0'};
        fixture_begin(&fixture, thread->track, thread->now, name, below(2) ? "x.c" : NULL);
        const struct sink_block block = {
            .ts = thread->now, .address = (uint64_t)id, .size = 1 + (uint64_t)below(99)};
        sink_alloc(thread->track, &block);
        spans[id] = (struct planned){thread->now, 0, at, thread->depth};
        thread->open[thread->depth++] = id++;
    }
    for (int i = 0; i < THREADS; i++) {
        while (threads[i].depth > 0)
            spans[threads[i].open[--threads[i].depth]].end = threads[i].now;
        sink_thread_end(threads[i].track, threads[i].now, false);
    }
    reader.sql.db = db = fixture_finish(&fixture);
    timeline_load(&reader, &timeline);
    return timeline_reader_check(&reader, &error) && timeline.lanes.count == THREADS ? 0 : 1;
}

static int release(void **state)
{
    (void)state;
    timeline_free(&timeline);
    sequence_free(&reader.sql);
    return sqlite3_close(db);
}

static void test_windows_show_wide_spans_and_every_busy_column(void **state)
{
    (void)state;
    timeline_item_list items = {0};
    for (int round = 0; round < 200; round++) {
        const int thread = (int)below(THREADS);
        const int rows = round % 2 ? MAX_DEPTH : 1 + (int)below(MAX_DEPTH);
        const struct timeline_window window = {spans[1 + below(SPANS)].ts - below(50),
                                               1 + below(INT64_C(1) << below(14)), 60};
        timeline_read(&reader, &timeline.lanes.items[thread], window, rows, &items);
        assert_true(timeline_reader_check(&reader, &error));
        bool shown[SPANS + 1] = {0};
        bool has_begin[60] = {0};
        for (size_t i = 0; i < items.count; i++) {
            const struct timeline_item *item = &items.items[i];
            const struct planned *span = &spans[item->id];
            assert_true(span->thread == thread && span->depth == item->row && item->row < rows);
            assert_true(span->ts == item->ts && span->end == item->end && !shown[item->id]);
            shown[item->id] = true;
            if (item->ts >= window.ts)
                has_begin[(item->ts - window.ts) / window.step] = true;
        }
        const int64_t end = timeline_window_end(window);
        for (int id = 1; id <= SPANS; id++) {
            const struct planned *span = &spans[id];
            if (span->thread != thread || span->depth >= rows || span->ts >= end)
                continue;
            const int64_t inside =
                (span->end < end ? span->end : end) - (span->ts > window.ts ? span->ts : window.ts);
            assert_true(shown[id] || 4 * inside < 5 * window.step);
            if (span->ts >= window.ts && rows == MAX_DEPTH)
                assert_true(has_begin[(span->ts - window.ts) / window.step]);
        }
    }
    ARRAY_FREE(&items);
}

static void test_steps_reach_every_sibling(void **state)
{
    (void)state;
    for (int id = 1; id <= SPANS; id++) {
        int next = id + 1;
        while (next <= SPANS &&
               (spans[next].thread != spans[id].thread || spans[next].depth > spans[id].depth))
            next++;
        const struct timeline_lane *lane = &timeline.lanes.items[spans[id].thread];
        struct timeline_item item = {.id = id};
        assert_int_equal(timeline_step(&reader, lane, &item, true), next <= SPANS);
        if (next > SPANS || spans[next].depth < spans[id].depth)
            continue;
        assert_int_equal(item.id, next);
        assert_true(timeline_step(&reader, lane, &item, false));
        assert_int_equal(item.id, id);
    }
    assert_true(timeline_reader_check(&reader, &error));
}

static void assert_same_rows(const char *ours, const char *expected)
{
    char *sql = memory_format("SELECT (SELECT count(*) FROM (%s EXCEPT %s)),"
                              " (SELECT count(*) FROM (%s EXCEPT %s))",
                              ours, expected, expected, ours);
    assert_rows(db, sql, "0|0");
    free(sql);
}

static bool select_window(int64_t start, int64_t end)
{
    char since[32];
    char until[32];
    snprintf(since, sizeof since, "@%" PRId64, start);
    snprintf(until, sizeof until, "@%" PRId64, end);
    const struct selection window = {.of = {[SELECT_SINCE] = since, [SELECT_UNTIL] = until}};
    return selection_apply(db, &window, SELECT_TOTALS, &(struct selection_outcome){0}, &error);
}

static bool select_all(void)
{
    return selection_apply(db, &(struct selection){0}, SELECT_TOTALS,
                           &(struct selection_outcome){0}, &error);
}

static void test_the_whole_range_changes_nothing(void **state)
{
    (void)state;
    assert_true(select_window(timeline.ts, timeline.end + 1));
    assert_same_rows("SELECT * FROM temp.call_tree", "SELECT * FROM main.call_tree");
    assert_same_rows("SELECT * FROM temp.summary", "SELECT * FROM main.summary");
    assert_same_rows("SELECT name FROM pragma_table_info('summary', 'temp')",
                     "SELECT name FROM pragma_table_info('summary', 'main')");
    assert_same_rows("SELECT * FROM temp.detail_summary", "SELECT * FROM main.detail_summary");
    assert_true(select_all());
}

static void test_ranges_clip_spans(void **state)
{
    (void)state;
    for (int round = 0; round < 10; round++) {
        const int64_t start = spans[1 + below(SPANS)].ts + round % 2;
        const int64_t end = start + 1 + below(50000);
        assert_true(select_window(start, end));
        char *sql = memory_format("SELECT * FROM (SELECT path_id, sum(max(0, min(ts + dur, %" PRId64
                                  ") - max(ts, %" PRId64 "))) AS t, sum(iif(ts >= %" PRId64
                                  " AND ts + dur <= %" PRId64
                                  ", self_alloc_bytes, 0)) FROM span GROUP BY 1) WHERE t > 0",
                                  end, start, start, end);
        if (round % 2 == 0) /* empty spans on the edge are a matter of taste */
            assert_rows(db,
                        "SELECT sum(self_dur) = (SELECT sum(total_dur) FROM call_tree"
                        " WHERE depth = 0) FROM summary",
                        "1");
        else
            assert_same_rows("SELECT id, total_dur, coalesce(self_alloc_bytes, 0) FROM call_tree"
                             " WHERE total_dur > 0",
                             sql);
        free(sql);
    }
    assert_true(select_all());
    assert_rows(db, "SELECT sum(calls) FROM summary", "6000");
}

static int cancel_when_spent(void *checks_left)
{
    return --*(int *)checks_left < 0;
}

static void test_a_cancelled_range_leaves_the_last_one(void **state)
{
    (void)state;
    assert_true(select_window(timeline.ts, timeline.ts + 500));
    int64_t calls = 0;
    assert_true(rows_each(db, "SELECT sum(calls) FROM summary", row_take_number, &calls, &error));
    assert_in_range(calls, 1, SPANS - 1);
    char few[32];
    snprintf(few, sizeof few, "%" PRId64, calls);
    for (int patience = 0;; patience += 1 + patience / 4) {
        int checks_left = patience;
        sqlite3_progress_handler(db, 100, cancel_when_spent, &checks_left);
        const bool done = select_window(timeline.ts, timeline.end + 1);
        sqlite3_progress_handler(db, 0, NULL, NULL);
        assert_rows(db, "SELECT sum(calls) FROM summary", done ? "6000" : few);
        if (done) {
            assert_true(patience > 0);
            break;
        }
    }
    assert_true(select_all());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_windows_show_wide_spans_and_every_busy_column),
        cmocka_unit_test(test_steps_reach_every_sibling),
        cmocka_unit_test(test_the_whole_range_changes_nothing),
        cmocka_unit_test(test_ranges_clip_spans),
        cmocka_unit_test(test_a_cancelled_range_leaves_the_last_one),
    };
    return cmocka_run_group_tests(tests, build, release);
}

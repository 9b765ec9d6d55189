/* Random nesting on several threads, checked against a model that the test keeps in SQL. */
#include "tests/unit/support/sink_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    THREADS = 3,
    STEPS = 120000,
    MAX_DEPTH = 7
};

struct model_span {
    int64_t ts;
    int64_t bytes;
    const char *name;
};

struct model_thread {
    struct sink_track *track;
    struct model_span stack[MAX_DEPTH];
    int depth;
};

static sqlite3 *db;

/* Times are unique, so a span's `ts` identifies it. */
static void model_end(sqlite3_str *model, struct model_thread *thread, int64_t ts)
{
    const struct model_span *span = &thread->stack[--thread->depth];
    bool outermost = true;
    for (int level = 0; level < thread->depth; level++)
        outermost &= thread->stack[level].name != span->name;
    sqlite3_str_appendf(model, "INSERT INTO model VALUES (%lld, %lld, %Q, %lld, %lld, %d, %d);",
                        (long long)span->ts, (long long)(ts - span->ts), span->name,
                        thread->depth > 0 ? (long long)span[-1].ts : 0, (long long)span->bytes,
                        thread->depth, outermost);
    sink_end(thread->track, ts, 0);
}

static int load(void **unused)
{
    (void)unused;
    static const char *const names[] = {"a", "b", "c", "d"};
    struct sink_fixture fixture;
    fixture_start(&fixture, true);
    fixture_input(&fixture, NULL);
    struct model_thread threads[THREADS] = {0};
    for (int index = 0; index < THREADS; index++)
        threads[index].track = fixture_thread(&fixture, index);
    sqlite3_str *model = sqlite3_str_new(NULL);
    sqlite3_str_appendall(model, "BEGIN; CREATE TEMP TABLE model(ts INTEGER PRIMARY KEY, dur, name,"
                                 " parent_ts INT, bytes, depth, outermost);");
    unsigned seed = 2;
    int64_t ts = 1;
    for (; ts <= STEPS; ts++) {
        struct model_thread *thread = &threads[rand_r(&seed) % THREADS];
        const int choice = rand_r(&seed) % 5;
        /* Thread 0 keeps two spans open for longer than rows wait in memory. */
        const int least_depth = thread == threads ? 2 : 0;
        if (choice < 2 && thread->depth < MAX_DEPTH) {
            const char *name = names[(size_t)rand_r(&seed) % COUNT_OF(names)];
            thread->stack[thread->depth++] = (struct model_span){.ts = ts, .name = name};
            fixture_begin(&fixture, thread->track, ts, name, NULL);
        } else if (choice < 4 && thread->depth > least_depth) {
            model_end(model, thread, ts);
        } else {
            sink_alloc(thread->track, &(struct sink_block){.size = (uint64_t)ts});
            for (int level = 0; level < thread->depth; level++)
                thread->stack[level].bytes += ts;
        }
    }
    for (int index = 0; index < THREADS; index++)
        while (threads[index].depth > 0)
            model_end(model, &threads[index], ts++);
    db = fixture_finish(&fixture);
    sqlite3_str_appendall(
        model, "CREATE TEMP TABLE inside(ts INTEGER PRIMARY KEY, dur, bytes);"
               "INSERT INTO inside SELECT parent_ts, sum(dur), sum(bytes) FROM model GROUP BY 1;"
               "CREATE TEMP VIEW expected AS SELECT m.*, m.dur - ifnull(i.dur, 0) AS self_dur,"
               " m.bytes - ifnull(i.bytes, 0) AS self_bytes FROM model m LEFT JOIN inside i"
               " USING (ts); COMMIT");
    assert_rows(db, sqlite3_str_value(model), "");
    sqlite3_free(sqlite3_str_finish(model));
    return 0;
}

static int unload(void **unused)
{
    (void)unused;
    return sqlite3_close(db);
}

#define ASSERT_SAME(left, right)                                                    \
    assert_rows(db,                                                                 \
                "WITH l AS (" left "), r AS (" right ") SELECT"                     \
                " (SELECT count(*) FROM l) > 0,"                                    \
                " (SELECT count(*) FROM l) - (SELECT count(*) FROM r),"             \
                " (SELECT count(*) FROM (SELECT * FROM l EXCEPT SELECT * FROM r))", \
                "1|0|0")

static void spans_match(void **state)
{
    (void)state;
    assert_rows(db, "SELECT count(*) > 2 * 16384 FROM model", "1");
    ASSERT_SAME("SELECT ts, dur, name, parent_ts, bytes, depth, self_dur, self_bytes FROM expected",
                "SELECT s.ts, s.dur, s.name, ifnull(p.ts, 0), s.alloc_bytes, s.depth, s.self_dur,"
                " s.self_alloc_bytes FROM span s LEFT JOIN span p ON p.id = s.parent_id");
}

static void summary_matches(void **state)
{
    (void)state;
    ASSERT_SAME("SELECT name, count(*), sum(dur * outermost), sum(self_dur), min(dur), max(dur),"
                " sum(bytes * outermost), sum(self_bytes) FROM expected GROUP BY name",
                "SELECT name, calls, total_dur, self_dur, min_dur, max_dur, alloc_bytes,"
                " self_alloc_bytes FROM summary");
}

static void the_histogram_and_the_slowest_match(void **state)
{
    (void)state;
    ASSERT_SAME("SELECT name, count(*) FROM model GROUP BY name",
                "SELECT name, sum(calls) FROM duration_histogram GROUP BY name");
    ASSERT_SAME("SELECT name, min_dur, calls FROM duration_histogram",
                "WITH m AS (SELECT name, dur, count(*) n FROM model GROUP BY 1, 2)"
                " SELECT h.name, min_dur, sum(n) FROM duration_histogram h JOIN m"
                " ON m.name = h.name AND dur BETWEEN min_dur AND max_dur GROUP BY 1, 2");
    ASSERT_SAME("SELECT name, dur FROM (SELECT name, dur, row_number() OVER (PARTITION BY name"
                " ORDER BY dur DESC) place FROM model) WHERE place <= 20",
                "SELECT s.name, s.dur FROM slowest_span JOIN span s ON id = span_id");
}

static void call_tree_matches_the_spans(void **state)
{
    (void)state;
    ASSERT_SAME("SELECT s.path_id, p.path_id, s.name, s.depth, count(*), sum(s.dur),"
                " sum(s.self_dur), sum(s.alloc_count) FROM span s"
                " LEFT JOIN span p ON p.id = s.parent_id GROUP BY 1, 2, 3, 4",
                "SELECT id, parent_id, name, depth, calls, total_dur, self_dur, alloc_count"
                " FROM call_tree");
    assert_rows(db, "SELECT 1 FROM call_tree GROUP BY parent_id, name HAVING count(*) > 1", "");
}

static void links_lead_to_every_child(void **state)
{
    (void)state;
    ASSERT_SAME("SELECT id, lag(id) OVER (PARTITION BY track_id, parent_id ORDER BY ts) FROM span",
                "SELECT id, previous_id FROM span");
    ASSERT_SAME("SELECT parent_id, max(id) FROM span WHERE parent_id NOTNULL GROUP BY 1",
                "SELECT id, last_child_id FROM span WHERE last_child_id NOTNULL");
}

static void blocks_hold_each_span_once(void **state)
{
    (void)state;
    ASSERT_SAME("SELECT id FROM span",
                "SELECT id FROM span_block b CROSS JOIN span s ON id BETWEEN first_id AND last_id"
                " AND +s.track_id = b.track_id AND ts BETWEEN first_ts AND last_ts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_match),
        cmocka_unit_test(summary_matches),
        cmocka_unit_test(the_histogram_and_the_slowest_match),
        cmocka_unit_test(call_tree_matches_the_spans),
        cmocka_unit_test(links_lead_to_every_child),
        cmocka_unit_test(blocks_hold_each_span_once),
    };
    return cmocka_run_group_tests(tests, load, unload);
}

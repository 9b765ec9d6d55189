#include "analyzer/query/spans/measuring.h"
#include "tests/unit/support/sink_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static uint32_t name_of(struct sink_fixture *fixture, const char *text)
{
    return sink_name(fixture->sink, text, strlen(text));
}

static void begin_pass(struct sink_fixture *fixture, struct sink_track *track, int64_t ts,
                       const char *name, int64_t serial)
{
    sink_pass_begin(track, (struct sink_span){.ts = ts, .name = name_of(fixture, name)},
                    (struct sink_pass){.serial = serial});
}

static void end_with(struct sink_track *track, int64_t ts, enum profile_column column,
                     int64_t value)
{
    struct profile_cost cost = profile_cost_unknown();
    cost.of[column] = value;
    sink_cost(track, &cost);
    sink_end(track, ts, 0);
}

static struct sink_track *start(struct sink_fixture *fixture)
{
    fixture_start(fixture, false);
    fixture_input(fixture, NULL);
    return fixture_thread(fixture, 1);
}

static void a_task_stands_beside_its_pass(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    struct sink_track *owner = start(&fixture);
    struct sink_track *worker = fixture_thread(&fixture, 2);
    begin_pass(&fixture, owner, 0, "file", 1);
    fixture_begin(&fixture, owner, 5, "plain", NULL);
    begin_pass(&fixture, owner, 10, "emit", 2);
    end_with(owner, 30, PROFILE_CPU, 15);
    sink_end(owner, 30, 0);
    for (int64_t serial = 2; serial <= 3; serial++) {
        sink_task_begin(worker,
                        (struct sink_span){.ts = 100 * serial, .name = name_of(&fixture, "job")},
                        (struct sink_task){serial, serial, name_of(&fixture, "emit")});
        end_with(worker, 100 * serial + 50, PROFILE_CPU, 40);
    }
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db,
                "SELECT id, parent_id, dur, cpu_dur, idle_dur, gc_dur, alloc_bytes, top_heap,"
                " unfinished FROM pass ORDER BY id",
                "1|-|30|-|-|-|-|-|1 / 3|1|20|15|5|-|-|-|0");
    assert_rows(db, "SELECT pass_id, pass_name, purpose, dur, cpu_dur FROM task ORDER BY id",
                "3|emit|job|50|40 / -|emit|job|50|40");
    sqlite3_close(db);
}

static void collections_agree_with_counting_each_instant(void **state)
{
    (void)state;
    enum {
        THREADS = 2,
        PASSES = 20,
        PASS_TIME = 50,
        LONGEST = 30
    };
    struct sink_fixture fixture;
    struct sink_track *tracks[THREADS] = {start(&fixture)};
    tracks[1] = fixture_thread(&fixture, 2);
    for (int64_t pass = 0; pass < (int64_t)THREADS * PASSES; pass++) {
        begin_pass(&fixture, tracks[pass / PASSES], pass % PASSES * PASS_TIME, "pass", 0);
        sink_end(tracks[pass / PASSES], (pass % PASSES + 1) * PASS_TIME, 0);
    }
    bool stopped[THREADS][PASSES * PASS_TIME + LONGEST] = {0};
    uint64_t random = 7;
    for (int count = 0; count < 90; count++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        const struct sink_collection collection = {
            .ts = (int64_t)(random >> 40) % ((int64_t)PASSES * PASS_TIME),
            .dur = (int64_t)(random >> 20) % LONGEST,
            .pool = name_of(&fixture, "minor"),
            .this_thread = count % 3 != 0,
        };
        sink_collection(tracks[count % THREADS], &collection);
        for (int thread = 0; thread < THREADS; thread++)
            if (!collection.this_thread || thread == count % THREADS)
                memset(&stopped[thread][collection.ts], true, (size_t)collection.dur);
    }
    sqlite3 *db = fixture_finish(&fixture);
    for (int pass = 0; pass < THREADS * PASSES; pass++) {
        int instants = 0;
        for (int offset = 0; offset < PASS_TIME; offset++)
            instants += stopped[pass / PASSES][pass % PASSES * PASS_TIME + offset];
        char sql[64];
        char expected[16];
        snprintf(sql, sizeof sql, "SELECT gc_dur FROM pass WHERE id = %d", pass + 1);
        snprintf(expected, sizeof expected, "%d", instants);
        assert_rows(db, sql, expected);
    }
    sqlite3_close(db);
}

static void bulk_goes_newest_first_and_each_byte_counts_once(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    struct sink_track *track = start(&fixture);
    const uint32_t bump = name_of(&fixture, "bump");
    const uint32_t arena = name_of(&fixture, "arena");
    sink_inner_heap(fixture.sink, fixture.upid, arena);
    begin_pass(&fixture, track, 0, "first", 1);
    sink_alloc_bulk(track, &(struct sink_block){1, bump, 0, 1000}, 10);
    sink_alloc(track, &(struct sink_block){2, arena, 16, 70});
    sink_end(track, 3, 0);
    begin_pass(&fixture, track, 4, "second", 2);
    sink_alloc_bulk(track, &(struct sink_block){5, bump, 0, 500}, 1);
    sink_free_bulk(track, &(struct sink_block){6, bump, 0, 700});
    sink_alloc_bulk(track, &(struct sink_block){7, arena, 0, 30}, 3);
    sink_release_heap(track, 8, arena);
    sink_alloc(track, &(struct sink_block){9, arena, 16, 5});
    sink_end(track, 10, 0);
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db,
                "SELECT alloc_bytes, top_heap, abs_top_heap, retained_heap FROM pass ORDER BY id",
                "1000|1000|1000|1000 / 500|500|1500|800");
    assert_rows(db,
                "SELECT heap, name, peak_bytes, end_bytes, end_count FROM heap_path"
                " JOIN call_tree ON id = path_id ORDER BY 1, 2",
                "arena|first|70|0|0 / arena|second|30|5|1 / bump|first|1000|800|8 /"
                " bump|second|500|0|0");
    assert_rows(db,
                "SELECT span_name, heap, alloc_bytes, alloc_count FROM span_heap"
                " WHERE heap = 'arena' ORDER BY 1",
                "first|arena|70|1 / second|arena|35|4");
    assert_rows(db, "SELECT alloc_bytes, alloc_count, repeated_alloc_count FROM process",
                "1500|11|0");
    sqlite3_close(db);
}

static void a_probes_bytes_reach_the_roll_ups(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    struct sink_track *track = start(&fixture);
    fixture_begin(&fixture, track, 0, "main", NULL);
    begin_pass(&fixture, track, 1, "typing", 1);
    begin_pass(&fixture, track, 2, "typing", 2);
    end_with(track, 3, PROFILE_ALLOC, 30);
    end_with(track, 4, PROFILE_ALLOC, 100);
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db, "SELECT alloc_bytes, alloc_count FROM call_tree ORDER BY id",
                "100|- / 100|- / 30|-");
    assert_rows(db, "SELECT alloc_bytes FROM summary WHERE name = 'typing'", "100");
    sqlite3_close(db);
}

static void counters_are_a_spans_own_and_add_up_in_the_tree(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    struct sink_track *track = start(&fixture);
    const uint32_t exact = name_of(&fixture, "exact_calls");
    const uint32_t depth = name_of(&fixture, "peak_stack_depth");
    sink_count(track, exact, SINK_SUM, 1);
    fixture_begin(&fixture, track, 0, "run", NULL);
    sink_count(track, exact, SINK_SUM, 10);
    sink_count(track, depth, SINK_PEAK, 4);
    fixture_begin(&fixture, track, 1, "map", "a.ml");
    sink_count(track, exact, SINK_SUM, 100);
    sink_count(track, name_of(&fixture, "tail_calls"), SINK_SUM, 50);
    sink_count(track, name_of(&fixture, "builtin_calls"), SINK_SUM, 1000);
    sink_count(track, depth, SINK_PEAK, 9);
    sink_count(track, depth, SINK_PEAK, 7);
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db,
                "SELECT span_name, exact_calls, peak_stack_depth, total_calls"
                " FROM closure_stats ORDER BY 1",
                "-|111|9|1111 / map|100|9|1100 / run|10|4|10");
    assert_rows(db, "SELECT * FROM detail_counter WHERE kind = 'peak'",
                "map|a.ml|peak_stack_depth|peak|9");

    struct error error;
    measure_list counters = {0};
    struct call_tree tree;
    assert_true(counters_load(db, &counters, &error) && call_tree_load(db, &tree, &error));
    assert_true(measure_fill_tree(db, counters_find(&counters, "exact_calls"), &tree, &error));
    assert_int_equal(tree.nodes[1].cost.figures[FIGURE_OTHER], 110);
    assert_true(measure_fill_tree(db, counters_find(&counters, "peak_stack_depth"), &tree, &error));
    assert_int_equal(tree.nodes[1].cost.figures[FIGURE_OTHER], 9);
    call_tree_free(&tree);
    measures_free(&counters);
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_stands_beside_its_pass),
        cmocka_unit_test(collections_agree_with_counting_each_instant),
        cmocka_unit_test(bulk_goes_newest_first_and_each_byte_counts_once),
        cmocka_unit_test(a_probes_bytes_reach_the_roll_ups),
        cmocka_unit_test(counters_are_a_spans_own_and_add_up_in_the_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

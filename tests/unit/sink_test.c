#include "analyzer/sink/rollup/latecomers.h"
#include "analyzer/sink/rollup/rollup.h"
#include "tests/unit/support/sink_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

/* main 0..100 holds f(a) 10..60, which holds g 20..50, which holds f(a) 30..40. */
static sqlite3 *load_recursion(bool keep_spans)
{
    struct sink_fixture fixture;
    fixture_start(&fixture, keep_spans);
    fixture_input(&fixture, NULL);
    struct sink_track *track = fixture_thread(&fixture, 7);
    sink_alloc(track, &(struct sink_block){.size = 5000});
    fixture_begin(&fixture, track, 0, "main", NULL);
    fixture_begin(&fixture, track, 10, "f", "a");
    sink_alloc(track, &(struct sink_block){.size = 1});
    fixture_begin(&fixture, track, 20, "g", NULL);
    sink_alloc(track, &(struct sink_block){.size = 10});
    sink_mark(track, 25, sink_name(fixture.sink, "here", 4));
    fixture_begin(&fixture, track, 30, "f", "a");
    sink_alloc(track, &(struct sink_block){.size = 100});
    sink_free(track, &(struct sink_block){.address = 0});
    sink_end(track, 40, 0);
    sink_end(track, 50, SPAN_INEXACT);
    sink_end(track, 60, 0);
    sink_gap(track, 45, 5, 12);
    sink_thread_end(track, 100, true);
    return fixture_finish(&fixture);
}

static void spans_have_self_cost(void **state)
{
    (void)state;
    sqlite3 *db = load_recursion(true);
    assert_rows(db,
                "SELECT name, detail, depth, ts, dur, self_dur, unfinished, inexact, alloc_bytes,"
                " alloc_count, self_alloc_bytes FROM span ORDER BY ts",
                "main|-|0|0|100|50|1|0|111|3|0 / f|a|1|10|50|20|0|0|111|3|1 / "
                "g|-|2|20|30|20|0|1|110|2|10 / f|a|3|30|10|10|0|0|100|1|100");
    assert_rows(db, "SELECT m.name, m.ts, s.name FROM mark m JOIN span s ON s.id = span_id",
                "here|25|g");
    assert_rows(db, "SELECT tid, ts, dur, lost_events FROM gap JOIN thread USING (utid)",
                "7|45|5|12");
    sqlite3_close(db);
}

static void a_span_has_both_arguments_and_allocations(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    fixture_start(&fixture, true);
    fixture_input(&fixture, NULL);
    struct sink_track *track = fixture_thread(&fixture, 7);
    const uint32_t key = sink_name(fixture.sink, "args.rows", strlen("args.rows"));
    fixture_begin(&fixture, track, 0, "query", NULL);
    sink_args(track, &(struct sink_arg){key, key, SINK_ARG_INT, .integer = 3}, 1);
    sink_alloc(track, &(struct sink_block){.size = 40});
    sink_alloc(track, &(struct sink_block){.size = 2});
    sink_end(track, 10, 0);
    sink_thread_end(track, 10, true);
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(
        db,
        "SELECT alloc_bytes, alloc_count, key, int_value FROM span JOIN args USING (arg_set_id)",
        "42|2|args.rows|3");
    sqlite3_close(db);
}

static void rollups_count_recursion_once_and_need_no_span_rows(void **state)
{
    (void)state;
    sqlite3 *db = load_recursion(false);
    assert_rows(db, "SELECT count(*) FROM span", "0");
    assert_rows(
        db, "SELECT * FROM summary ORDER BY name",
        "f|2|50|30|10|50|111|3|101|2|10|50|50|-|- / g|1|30|20|30|30|110|2|10|1|30|30|30|-|- / "
        "main|1|100|50|100|100|111|3|0|0|100|100|100|-|-");
    assert_rows(db, "SELECT * FROM detail_summary", "f|a|2|50|30|10|50|111|3|101|2");
    assert_rows(db, "SELECT name, total_dur FROM call_tree ORDER BY depth",
                "main|100 / f|50 / g|30 / f|10");
    assert_rows(db,
                "SELECT name, depth, dur, tid FROM unfinished_span JOIN"
                " (SELECT utid, tid FROM thread) USING (utid)",
                "main|0|100|7");
    assert_rows(db, "SELECT * FROM diagnostic", "");
    sqlite3_close(db);
}

static void allocations_outside_spans_are_visible(void **state)
{
    (void)state;
    sqlite3 *db = load_recursion(false);
#define TOTALS \
    "SELECT alloc_bytes, alloc_count, free_count, outside_alloc_bytes, outside_alloc_count"
    assert_rows(db, TOTALS " FROM thread", "5111|4|1|5000|1");
    assert_rows(db, TOTALS " FROM process", "5111|4|1|5000|1");
    sqlite3_close(db);
}

static void add_leaf(struct sink_fixture *fixture, struct sink_track *track, int64_t ts,
                     const char *name, const char *detail)
{
    fixture_begin(fixture, track, ts, name, detail);
    sink_end(track, ts + 1, 0);
}

static void allocations_are_null_only_without_data(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"before", "first"}, {"first", "last"}, {"after", "last"}};
    struct sink_fixture fixture;
    fixture_start(&fixture, true);
    for (size_t input = 0; input < COUNT_OF(names); input++) {
        fixture_input(&fixture, NULL);
        struct sink_track *track = fixture_thread(&fixture, 1);
        add_leaf(&fixture, track, 0, names[input][0], NULL);
        add_leaf(&fixture, track, 1, names[input][1], NULL);
        if (input == 1)
            sink_alloc(track, &(struct sink_block){.size = 8});
    }
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db, "SELECT name, alloc_bytes FROM summary ORDER BY name",
                "after|- / before|- / first|0 / last|0");
    assert_rows(db, "SELECT alloc_count FROM span ORDER BY input_id", "- / - / 0 / 0 / - / -");
    assert_rows(db, "SELECT alloc_bytes FROM thread ORDER BY upid", "- / 8 / -");
    assert_rows(db, "SELECT alloc_bytes FROM process ORDER BY input_id", "- / 8 / -");
    sqlite3_close(db);
}

static void absurd_sizes_saturate(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    fixture_start(&fixture, true);
    fixture_input(&fixture, NULL);
    struct sink_track *track = fixture_thread(&fixture, 1);
    fixture_begin(&fixture, track, 0, "bad\xff", "\xc3");
    sink_alloc(track, &(struct sink_block){.size = UINT64_MAX});
    sink_alloc(track, &(struct sink_block){.size = INT64_MAX});
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db, "SELECT name, detail, alloc_bytes FROM span",
                "bad\\xff|\\xc3|9223372036854775807");
    sqlite3_close(db);
}

static void paths_past_the_limit_fold_into_other(void **state)
{
    (void)state;
    const int64_t depth = ROLLUP_MAX_PATHS + 10;
    struct sink_fixture fixture;
    fixture_start(&fixture, false);
    fixture_input(&fixture, NULL);
    struct sink_track *track = fixture_thread(&fixture, 1);
    for (int64_t ts = 0; ts < depth; ts++)
        fixture_begin(&fixture, track, ts, "deep", NULL);
    for (int64_t ts = depth; ts < 2 * depth; ts++)
        sink_end(track, ts, 0);
    add_leaf(&fixture, track, 2 * depth, "late", NULL);
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db,
                "SELECT depth, calls, total_dur, self_dur FROM call_tree WHERE name = '(other)'"
                " ORDER BY depth",
                "0|1|1|1 / 250000|10|19|19");
    assert_rows(db, "SELECT name, calls, total_dur, self_dur FROM summary ORDER BY name",
                "deep|250010|500019|500019 / late|1|1|1");
    assert_rows(db, "SELECT kind, count FROM diagnostic", "too_many_paths|11");
    sqlite3_close(db);
}

static sqlite3 *load_details(bool keep_spans, int count, int width)
{
    struct sink_fixture fixture;
    fixture_start(&fixture, keep_spans);
    fixture_input(&fixture, NULL);
    struct sink_track *track = fixture_thread(&fixture, 1);
    for (int index = 0; index < count; index++) {
        char detail[16385];
        snprintf(detail, sizeof detail, "%0*d", width, index);
        add_leaf(&fixture, track, index, "request", detail);
    }
    fixture_begin(&fixture, track, count, "request", "fatal");
    return fixture_finish(&fixture);
}

static void details_past_the_row_limit_stay_on_their_spans(void **state)
{
    (void)state;
    sqlite3 *db = load_details(true, ROLLUP_MAX_DETAIL_ROWS + LATECOMERS_KEPT + 5, 1);
    assert_rows(db, "SELECT calls FROM detail_summary WHERE detail = '(other)'", "6");
    assert_rows(db, "SELECT detail FROM span WHERE detail IS NOT CAST(ts AS TEXT)", "fatal");
    assert_rows(db, "SELECT kind, count FROM diagnostic", "too_many_details|106");
    sqlite3_close(db);
}

static void details_past_the_byte_limit_stay_on_unfinished_spans(void **state)
{
    (void)state;
    sqlite3 *db = load_details(false, ROLLUP_MAX_DETAIL_BYTES / 16384 + LATECOMERS_KEPT + 2, 16384);
    assert_rows(db, "SELECT calls FROM detail_summary WHERE detail = '(other)'", "3");
    assert_rows(db, "SELECT detail FROM unfinished_span", "fatal");
    sqlite3_close(db);
}

static bool refuse_the_second_time(void *questions)
{
    return ++*(int *)questions < 2;
}

static void writing_many_rows_can_be_cancelled(void **state)
{
    (void)state;
    const int descriptor = memfd_create("test", MFD_CLOEXEC);
    struct store *store = store_begin(descriptor, "test");
    int questions = 0;
    store_watch(store, refuse_the_second_time, &questions);
    for (int64_t id = 1; id < 100000 && !store_failed(store); id++)
        STORE_INSERT(store, "_stack", cell_id(id));
    assert_int_equal(questions, 2);
    assert_true(store_failed(store));
    store_abandon(store);
    close(descriptor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_have_self_cost),
        cmocka_unit_test(a_span_has_both_arguments_and_allocations),
        cmocka_unit_test(rollups_count_recursion_once_and_need_no_span_rows),
        cmocka_unit_test(allocations_outside_spans_are_visible),
        cmocka_unit_test(allocations_are_null_only_without_data),
        cmocka_unit_test(absurd_sizes_saturate),
        cmocka_unit_test(paths_past_the_limit_fold_into_other),
        cmocka_unit_test(details_past_the_row_limit_stay_on_their_spans),
        cmocka_unit_test(details_past_the_byte_limit_stay_on_unfinished_spans),
        cmocka_unit_test(writing_many_rows_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

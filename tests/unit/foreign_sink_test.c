/* What only other tools' profiles bring: totals, tracks that are no thread, arguments and flows. */
#include "analyzer/query/spans/call_tree.h"
#include "tests/unit/support/sink_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static uint32_t name_of(const struct sink_fixture *fixture, const char *text)
{
    return sink_name(fixture->sink, text, strlen(text));
}

static struct sink_track *start(struct sink_fixture *fixture)
{
    fixture_start(fixture, true);
    sink_input_begin(fixture->sink, &(struct sink_input){"p", "test", "cpu", -1, false});
    return sink_untimed_thread_begin(fixture->sink, "cc");
}

static void end_total(struct sink_track *track, int64_t dur, int64_t bytes)
{
    sink_total_end(track, &(struct sink_total){dur, -1, bytes, -1, false});
}

static void totals_invent_nothing(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    struct sink_track *track = start(&fixture);
    fixture_begin(&fixture, track, SINK_UNKNOWN, "heading", NULL);
    fixture_begin(&fixture, track, SINK_UNKNOWN, "given", NULL);
    fixture_begin(&fixture, track, SINK_UNKNOWN, "rounded down", NULL);
    fixture_begin(&fixture, track, SINK_UNKNOWN, "leaf", NULL);
    end_total(track, 11, 30);
    end_total(track, 10, 100);
    fixture_begin(&fixture, track, SINK_UNKNOWN, "dashes", NULL);
    end_total(track, -1, -1);
    sink_total_end(track, &(struct sink_total){50, 7, -1, -1, false});
    sink_total_end(track, &(struct sink_total){-1, -1, -1, -1, .sums_children = true});
    sqlite3 *db = fixture_finish(&fixture);
    const char *const expected = "heading|50|0|-|-|- / given|50|7|-|-|- / "
                                 "rounded down|10|0|100|70|- / leaf|11|11|30|30|- / "
                                 "dashes|-|-|-|-|-";
    assert_rows(db,
                "SELECT name, dur, self_dur, alloc_bytes, self_alloc_bytes, alloc_count FROM span"
                " WHERE ts IS NULL",
                expected);
    assert_rows(db,
                "SELECT name, total_dur, self_dur, alloc_bytes, self_alloc_bytes, alloc_count"
                " FROM call_tree",
                expected);
    assert_rows(db, "SELECT tid, start_ts, end_ts, unfinished FROM thread", "-|-|-|0");
    assert_rows(db, "SELECT pid, name, start_ts, ending FROM process", "-|cc|-|-");
    sqlite3_close(db);
}

static void overlapping_groups_count_once(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    struct sink_track *track = start(&fixture);
    fixture_begin(&fixture, track, SINK_UNKNOWN, "parse", NULL);
    end_total(track, 40, -1);
    struct sink_track *side = sink_side_track_begin(track, "phases");
    fixture_begin(&fixture, side, SINK_UNKNOWN, "phase", NULL);
    end_total(side, 45, -1);
    sink_stated_total(fixture.sink, sink_track_upid(track), name_of(&fixture, "parse"), 3, 41);
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db, "SELECT name, total_dur, self_dur FROM summary", "parse|40|40 / phase|45|0");
    assert_rows(db, "SELECT name, calls, dur FROM stated_total", "parse|3|41");
    struct call_tree tree;
    struct error error;
    assert_true(call_tree_load(db, &tree, &error));
    assert_int_equal(tree.nodes[0].cost.figures[FIGURE_TOTAL_DUR], 40);
    assert_string_equal(tree.nodes[tree.nodes[0].first_child].name, "parse");
    call_tree_free(&tree);
    sqlite3_close(db);
}

static void slices_have_arguments_and_flows(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    start(&fixture);
    struct sink *sink = fixture.sink;
    const uint32_t upid =
        sink_foreign_process(sink, &(struct sink_foreign_process){-1, -9, 9, SINK_UNKNOWN, "node"});
    struct sink_track *track =
        sink_thread_begin(sink, &(struct sink_thread){.upid = upid, .tid = -1, .start_ts = -9});
    const uint32_t a = name_of(&fixture, "args.a");
    const uint32_t b = name_of(&fixture, "args.b");
    const struct sink_arg first[] = {
        {a, a, SINK_ARG_INT, .integer = 1},
        {name_of(&fixture, "args.b[0]"), b, SINK_ARG_REAL, .real = 0.5}};
    const struct sink_arg last = {a, a, SINK_ARG_STRING, .text = "x\0y", .text_size = 3};
    const struct sink_arg flag = {b, b, SINK_ARG_BOOL, .integer = 1};
    sink_begin(track, &(struct sink_span){.ts = -9,
                                          .name = name_of(&fixture, "outer"),
                                          .category = name_of(&fixture, "v8")});
    const int64_t outer = sink_innermost_id(track);
    sink_args(track, first, 2);
    fixture_begin(&fixture, track, -5, "inner", NULL);
    sink_args(track, &flag, 1);
    const struct sink_span instant = {.ts = -1, .name = name_of(&fixture, "now")};
    sink_flow(sink, outer, sink_instant(track, &instant, &flag, 1));
    sink_end(track, 0, 0);
    sink_args(track, &last, 1);
    sink_thread_end(track, 9, true);
    struct sink_track *async = sink_async_track_begin(sink, upid, "io");
    fixture_begin(&fixture, async, 1, "read", NULL);
    sink_end(async, 3, 0);
    sink_real_level(sink, upid, -2, a, 1.5);
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db,
                "SELECT s.name, ts, dur, depth, category, type FROM slice s"
                " JOIN track t ON t.id = track_id ORDER BY ts",
                "outer|-9|-1|0|v8|thread / inner|-5|5|1|-|thread / now|-1|0|2|-|thread / "
                "read|1|2|0|-|async");
    assert_rows(db,
                "SELECT name, key, flat_key, value_type, display_value FROM slice"
                " JOIN args USING (arg_set_id) ORDER BY ts, key",
                "outer|args.a|args.a|string|x\\x00y / outer|args.b[0]|args.b|real|0.5 / "
                "inner|args.b|args.b|bool|true / now|args.b|args.b|bool|true");
    assert_rows(db,
                "SELECT o.name, i.name FROM flow JOIN slice o ON o.id = slice_out"
                " JOIN slice i ON i.id = slice_in",
                "outer|now");
    assert_rows(db, "SELECT t.name, pid FROM process_track t JOIN process USING (upid)", "io|-1");
    assert_rows(db, "SELECT tid FROM thread_track JOIN thread USING (utid) ORDER BY id", "- / -1");
    assert_rows(db, "SELECT ts, value FROM counter", "-2|1.5");
    assert_rows(db, "SELECT count(alloc_count) FROM span", "0");
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_invent_nothing),
        cmocka_unit_test(overlapping_groups_count_once),
        cmocka_unit_test(slices_have_arguments_and_flows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

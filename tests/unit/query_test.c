/* Plain tables stand in for the views. There is no `span`, so a query that scans it fails. */
#include "analyzer/query/banner.h"
#include "analyzer/query/processes.h"
#include "analyzer/query/spans/open_spans.h"
#include "analyzer/query/spans/ranking.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define COST                                                                                    \
    "calls, total_dur, self_dur, min_dur, max_dur, alloc_bytes, alloc_count, self_alloc_bytes," \
    " self_alloc_count"

/* make forks twice, and each child becomes cc. The second cc starts as, which is killed. */
static const char fixture[] =
    "CREATE TABLE call_tree(id, parent_id, name, " COST ");"
    "INSERT INTO call_tree VALUES"
    " (10, NULL, 'idle', 1, 5, 5, 5, 5, NULL, NULL, NULL, NULL),"
    " (20, NULL, 'main', 1, 100, 10, 100, 100, 70, 7, 0, 0),"
    " (30, 20, 'parse', 2, 30, 20, 10, 20, 60, 6, 60, 6),"
    " (40, 20, 'type', 1, 60, 60, 60, 60, 10, 1, 10, 1),"
    " (50, 30, 'lex', 4, 10, 10, 1, 4, 0, 0, 0, 0);"
    "ALTER TABLE call_tree ADD overlaps DEFAULT 0;"
    "CREATE VIEW summary AS SELECT * FROM call_tree;"
    "CREATE VIEW detail_summary AS SELECT *, 'a.c' AS detail FROM call_tree WHERE name = 'parse';"
    "CREATE TABLE process(upid, previous_upid, parent_upid, pid, name, start_ts, end_ts, ending,"
    " signal, alloc_bytes, alloc_count, cmdline, start_wall_time, exit_status, peak_resident,"
    " outside_alloc_bytes, boot_id, cpu_dur, runnable_dur, target, input_id, known_dur, "
    "live_coverage, crash_signal, crash_code, fault_address, crash_sender_pid, crash_utid);"
    "CREATE TABLE path_time(upid, wait_dur);"
    "INSERT INTO process(upid, previous_upid, parent_upid, pid, name, start_ts, end_ts, ending,"
    " signal, alloc_bytes, alloc_count) VALUES"
    " (6, NULL, NULL, 1, 'make', 0, 100, 'exited', NULL, 1, 1),"
    " (5, NULL, 6, 2, 'make', 10, 11, 'executed', NULL, 2, 1),"
    " (4, 5, 6, 2, 'cc', 12, 40, 'exited', NULL, 4, 1),"
    " (3, NULL, 6, 3, 'make', 50, 51, 'died', NULL, 8, 1),"
    " (2, 3, 6, 3, 'cc', 52, 90, 'exited', NULL, 16, 1),"
    " (1, NULL, 2, 4, 'as', 60, 70, 'died', 9, 32, 1);"
    "CREATE TABLE thread AS SELECT upid AS utid, upid, pid AS tid, name, 1 AS is_main_thread"
    " FROM process;"
    "CREATE TABLE unfinished_span(upid, utid, depth, kind, name, detail, dur, id);"
    "INSERT INTO unfinished_span VALUES (1, 1, 2, 'span', 'emit', NULL, 2, 3),"
    " (1, 1, 1, 'span', 'assemble', 'a.s', 8, 2), (1, 1, 0, 'thread', 'as', NULL, 10, 1);"
    "CREATE TABLE _unfinished(id, track); CREATE TABLE _track(id, name);"
    "CREATE TABLE input(id, path, format, clock);"
    "CREATE TABLE heap(upid, heap, estimated);"
    "CREATE TABLE unknown_time(upid, utid, ts, dur, cause);"
    "CREATE TABLE diagnostic(input_id, kind, count, message);";

static struct error error;

static void run(sqlite3 *db, const char *sql)
{
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static int open_fixture(void **state)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    run(db, fixture);
    *state = db;
    return 0;
}

static int close_fixture(void **state)
{
    return sqlite3_close(*state);
}

/* Each node's depth and name, in the order of a walk. */
static const char *outline(const struct call_tree *tree)
{
    static char text[256];
    size_t used = 0;
    for (uint32_t i = call_tree_next(tree, 0, true); i; i = call_tree_next(tree, i, true))
        used += (size_t)snprintf(text + used, sizeof text - used, "%u%s ", tree->nodes[i].depth,
                                 tree->nodes[i].name);
    return text;
}

static void the_tree_sorts_every_level(void **state)
{
    struct call_tree tree;
    assert_true(call_tree_load(*state, &tree, &error));
    assert_string_equal(outline(&tree), "0main 1type 1parse 2lex 0idle ");
    assert_int_equal(tree.nodes[0].cost.figures[FIGURE_TOTAL_DUR], 105);
    assert_int_equal(tree.nodes[0].cost.figures[FIGURE_ALLOC_BYTES], 70);
    assert_string_equal(tree.nodes[call_tree_next(&tree, tree.nodes[0].first_child, false)].name,
                        "idle");
    call_tree_sort(&tree, FIGURE_ALLOC_BYTES, false);
    assert_string_equal(outline(&tree), "0main 1parse 2lex 1type 0idle ");
    call_tree_sort(&tree, FIGURE_CALLS, true);
    assert_string_equal(outline(&tree), "0idle 0main 1type 1parse 2lex ");
    call_tree_free(&tree);
}

static void a_ranking_is_cut_after_it_is_sorted(void **state)
{
    struct ranking ranking;
    struct ranking_request request = {.by = BY_NAME, .sort = FIGURE_SELF_DUR, .limit = 2};
    assert_true(ranking_load(*state, &request, &ranking, &error));
    assert_int_equal(ranking.count, 2);
    assert_int_equal(ranking.unlimited_count, 5);
    assert_int_equal(ranking.whole.figures[FIGURE_TOTAL_DUR], 105);
    assert_string_equal(ranking.rows[0].name, "type");
    assert_null(ranking.rows[0].detail);
    ranking_sort(&ranking, FIGURE_CALLS, false);
    assert_string_equal(ranking.rows[0].name, "parse");
    ranking_free(&ranking);

    request.by = BY_DETAIL;
    assert_true(ranking_load(*state, &request, &ranking, &error));
    assert_int_equal(ranking.count, 1);
    assert_string_equal(ranking.rows[0].detail, "a.c");
    ranking_free(&ranking);
}

static void exec_continues_a_process_and_like_siblings_merge(void **state)
{
    process_list processes;
    assert_true(processes_load(*state, &processes, &error));
    assert_int_equal(processes.count, 4);
    struct call_tree tree;
    processes_tree(&processes, &tree);
    assert_string_equal(outline(&tree), "0make 1cc 2as ");
    const int64_t *cc = tree.nodes[tree.nodes[tree.nodes[0].first_child].first_child].cost.figures;
    assert_int_equal(cc[FIGURE_CALLS], 2);
    assert_int_equal(cc[FIGURE_TOTAL_DUR], 30 + 40);
    assert_int_equal(cc[FIGURE_MAX_DUR], 40);
    assert_int_equal(cc[FIGURE_SELF_ALLOC_BYTES], 2 + 4 + 8 + 16);
    assert_int_equal(cc[FIGURE_ALLOC_BYTES], 2 + 4 + 8 + 16 + 32);
    assert_int_equal(tree.nodes[0].cost.figures[FIGURE_ALLOC_COUNT], 6);
    call_tree_free(&tree);
    processes_free(&processes);
}

static void open_spans_come_outermost_first(void **state)
{
    open_span_list spans;
    assert_true(open_spans_load(*state, &spans, &error));
    assert_int_equal(spans.count, 2);
    assert_string_equal(spans.items[0].detail, "a.s");
    assert_string_equal(spans.items[1].name, "emit");
    assert_int_equal(open_spans_find(&spans, 1), 0);
    assert_int_equal(open_spans_find(&spans, 2), 2);
    open_spans_free(&spans);
}

static void assert_banner(sqlite3 *db, const char *expected)
{
    struct banner banner;
    assert_true(banner_load(db, &banner, &error));
    assert_string_equal(banner.text, expected);
}

static void the_banner_tells_of_death_and_loss(void **state)
{
    assert_banner(*state, "as (pid 4) was killed by SIGKILL with 2 spans open");
    run(*state, "UPDATE process SET ending = 'exited' WHERE name = 'as';"
                "INSERT INTO diagnostic VALUES (NULL, 'skipped_files', 3, 'skipped')");
    assert_banner(*state, "");
    run(*state, "INSERT INTO diagnostic VALUES (1, 'ring_full', 3, '3 events were lost')");
    assert_banner(*state, "3 events were lost");
    run(*state, "INSERT INTO heap VALUES (1, 'malloc', 1)");
    assert_banner(*state, "3 events were lost; allocation figures are estimates from samples");
    run(*state, "DELETE FROM heap; INSERT INTO input VALUES (1, 'log', 'ocaml', 'cpu')");
    assert_banner(*state, "3 events were lost; times are CPU time, not wall time");
}

static void a_missing_view_is_an_error(void **state)
{
    struct call_tree tree;
    run(*state, "DROP TABLE call_tree");
    assert_false(call_tree_load(*state, &tree, &error));
    assert_non_null(strstr(error.message, "no such table: call_tree"));
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, open_fixture, close_fixture)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(the_tree_sorts_every_level),
        WITH_FIXTURE(a_ranking_is_cut_after_it_is_sorted),
        WITH_FIXTURE(exec_continues_a_process_and_like_siblings_merge),
        WITH_FIXTURE(open_spans_come_outermost_first),
        WITH_FIXTURE(the_banner_tells_of_death_and_loss),
        WITH_FIXTURE(a_missing_view_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

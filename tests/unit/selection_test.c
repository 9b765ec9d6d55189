/* CPU time and waits under each selection, worked out by hand; and the ways to write a time. */
#include "analyzer/query/selection/apply.h"
#include "tests/unit/support/sink_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static sqlite3 *db;

static void run(struct sink_track *track, int64_t ts, uint32_t stack, int64_t dur)
{
    const struct sink_weight weight = {
        .stack = stack, .state = SINK_RUNNING, .dur = dur, .samples = 1};
    sink_sample(track, ts, &weight, 0);
}

static int build(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    fixture_start(&fixture, true);
    sink_keep_stacks(fixture.sink);
    fixture_input(&fixture, &(struct sink_process){.end_ts = SINK_UNKNOWN});
    const uint32_t root = sink_call(fixture.sink, 0, "main", NULL, 0);
    const uint32_t lex = sink_call(fixture.sink, root, "lex", NULL, 0);
    const uint32_t copy = sink_call(fixture.sink, lex, "copy", NULL, 0);
    const uint32_t flush = sink_call(fixture.sink, root, "flush", NULL, 0);
    struct sink_track *first = fixture_thread(&fixture, 1);
    fixture_begin(&fixture, first, 100, "parse", NULL);
    run(first, 110, lex, 1);
    run(first, 190, copy, 2);
    sink_end(first, 200, 0);
    fixture_begin(&fixture, first, 200, "emit", NULL);
    sink_sample(first, 210, &(struct sink_weight){.stack = flush, .state = SINK_WAITING, .dur = 80},
                0);
    sink_end(first, 300, 0);
    sink_thread_end(first, 300, false);
    struct sink_track *second = fixture_thread(&fixture, 2);
    run(second, 120, copy, 4);
    sink_thread_end(second, 300, false);
    db = fixture_finish(&fixture);
    return 0;
}

static void assert_time(struct selection selection, const char *expected)
{
    struct selection_outcome outcome;
    struct error error;
    if (!selection_apply(db, &selection, SELECT_ROWS, &outcome, &error))
        fail_msg("%s", error.message);
    assert_rows(db,
                "SELECT function, self_cpu_dur + self_wait_dur AS own FROM function_time"
                " WHERE own > 0 ORDER BY 1",
                expected);
    assert_rows(
        db, "SELECT sum(cpu_dur + wait_dur) = (SELECT sum(dur) FROM sample) FROM stack_time", "1");
    assert_rows(db,
                "SELECT (SELECT total(wait_dur) FROM call_wait) = total(dur) FROM sample WHERE "
                "state = 'waiting'",
                "1");
}

static void test_time_follows_each_selection(void **state)
{
    (void)state;
    assert_time((struct selection){.of = {[SELECT_SINCE] = "@150", [SELECT_UNTIL] = "@250"}},
                "copy|2 / flush|40");
    assert_time((struct selection){.of = {[SELECT_SINCE] = "@280"}}, "flush|10");
    assert_time((struct selection){.of = {[SELECT_THREAD] = "2"}}, "copy|4");
    assert_time((struct selection){.of = {[SELECT_IN] = "parse"}}, "copy|2 / lex|1");
    assert_time((struct selection){.of = {[SELECT_FOCUS] = "lex"}}, "copy|6 / lex|1");
    assert_time((struct selection){.of = {[SELECT_HIDE] = "copy|flush"}}, "lex|7 / main|80");
    assert_time((struct selection){.of = {[SELECT_HIDE] = "."}}, "(unknown)|87");
    assert_time((struct selection){0}, "copy|6 / flush|80 / lex|1");
}

static int64_t milliseconds_of(const char *text, int64_t first_second, int64_t last_second)
{
    struct moment moment;
    assert_true(moment_parse(text, &moment));
    return moment_wall_time(&moment, first_second * 1000000000, last_second * 1000000000) / 1000000;
}

static void test_clock_times(void **state)
{
    (void)state;
    setenv("TZ", "EET-2", 1);
    /* From 23:50 to 00:10 local time; `date -u -d @1715982600` is 17 May 2024, 21:50. */
    const int64_t first = 1715982600;
    const int64_t last = first + 1200;
    assert_int_equal(milliseconds_of("23:55", first, last), (first + 300) * 1000);
    assert_int_equal(milliseconds_of("00:05:01.25", first, last), (first + 901) * 1000 + 250);
    assert_int_equal(milliseconds_of("23:49:00", first, last), (first - 60) * 1000);
    assert_int_equal(milliseconds_of("2024-05-17T21:50:00Z", 0, 0), first * 1000);
    assert_int_equal(milliseconds_of("2024-05-17 23:50:00,007", 0, 0), first * 1000 + 7);
    assert_int_equal(milliseconds_of("2024/05/17 16:50:00 -0500", 0, 0), first * 1000);
    static const char *const bad[] = {"", "5", "25:00", "2024-02-31", "12:00 soon", "@", "@1x"};
    for (size_t index = 0; index < COUNT_OF(bad); index++)
        assert_false(moment_parse(bad[index], &(struct moment){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_time_follows_each_selection),
        cmocka_unit_test(test_clock_times),
    };
    const int failures = cmocka_run_group_tests(tests, build, NULL);
    sqlite3_close(db);
    return failures;
}

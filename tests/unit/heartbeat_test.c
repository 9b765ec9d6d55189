/* What heartbeats are made of, and their history under a clock that runs for days in no time. */
#include "tests/unit/support/trace_fixture.h"
#include "writer/drain/heartbeat/activity.h"
#include "writer/drain/heartbeat/cgroup.h"
#include "writer/drain/heartbeat/history.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define MIB (INT64_C(1) << 20)

enum {
    DAY = 86400,
    HIGHEST_AT = DAY / 3,
    SPIKE_AT = DAY,
    LOWEST_AT = DAY + 5000,
    CROWD_AT = 2 * DAY,
    DAYS = 3 * DAY,
};

static struct history history;

/* A slow leak under noise, with four seconds that stand out. */
static void beat_at(int64_t second, int64_t status[STATUS_VALUE_COUNT])
{
    status[STATUS_TIME] = second * SECOND;
    status[STATUS_RESIDENT] = second == HIGHEST_AT ? 900 * MIB
                              : second == SPIKE_AT ? 800 * MIB
                              : second == LOWEST_AT
                                  ? 90 * MIB
                                  : 100 * MIB + second * 500 + second * 7919 % MIB;
    status[STATUS_DESCRIPTORS] = second == CROWD_AT ? 101 : 100;
    status[STATUS_USER] = second * 7;
}

static bool has(int64_t second)
{
    for (uint32_t i = 0; i < history.count; i++)
        if (history.beats[i][STATUS_TIME] == second * SECOND)
            return true;
    return false;
}

static void days_are_thinned_evenly_and_keep_their_extremes(void **state)
{
    (void)state;
    history_begin(&history, 64 << 10);
    int64_t status[STATUS_VALUE_COUNT] = {0};
    for (int64_t second = 0; second <= DAYS; second++) {
        beat_at(second, status);
        history_add(&history, status);
    }
    assert_int_equal(history.count, 64);
    assert_true(has(0) && has(DAYS));
    assert_true(has(HIGHEST_AT) && has(SPIKE_AT) && has(LOWEST_AT) && has(CROWD_AT));
    for (uint32_t i = 1; i < history.count; i++) {
        assert_in_range(history.beats[i][STATUS_TIME] - history.beats[i - 1][STATUS_TIME], SECOND,
                        DAYS / 10 * SECOND);
        beat_at(history.beats[i][STATUS_TIME] / SECOND, status);
        assert_memory_equal(history.beats[i], status, sizeof status);
    }
}

static void only_a_flight_recorder_has_a_history(void **state)
{
    (void)state;
    history_begin(&history, 0);
    history_add(&history, (int64_t[STATUS_VALUE_COUNT]){0});
    assert_int_equal(history.count, 0);
}

/* The texts are as in the kernel's cgroup-v2.rst and sched-bwc.rst. */
static void throttling_is_read_in_both_versions(void **state)
{
    (void)state;
    struct throttling read = cgroup_parse_throttling(
        "usage_usec 90\nuser_usec 60\nsystem_usec 30\nnr_periods 8\nnr_throttled 3\n"
        "throttled_usec 1500\nnr_bursts 0\nburst_usec 0\n");
    assert_true(read.dur == 1500000 && read.periods == 3);
    read = cgroup_parse_throttling("nr_periods 8\nnr_throttled 4\nthrottled_time 1500\n");
    assert_true(read.dur == 1500 && read.periods == 4);
    read = cgroup_parse_throttling("usage_usec 90\nuser_usec 60\nsystem_usec 30\n");
    assert_true(read.dur == -1 && read.periods == -1);
}

static void an_older_kernels_descriptors_are_counted_a_part_at_a_time(void **state)
{
    (void)state;
    enum {
        OPENED = 3 * DESCRIPTORS_LISTED_AT_ONCE
    };
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    if (limit.rlim_max < 2 * (rlim_t)OPENED || setrlimit(RLIMIT_NOFILE, &limit) != 0)
        skip();
    const int process = open("/proc/self", O_PATH | O_DIRECTORY);
    struct descriptor_tally tally = {0};
    const int64_t before = descriptors_list_some(&tally, process);
    for (int i = 0; i < OPENED; i++)
        assert_true(dup(process) >= 0);
    assert_int_equal(descriptors_list_some(&tally, process), before);
    for (int look = 0; look < 3; look++)
        descriptors_list_some(&tally, process);
    assert_int_equal(tally.last, before + OPENED);
}

static void switches_add_up_over_the_threads_of_a_lane(void **state)
{
    (void)state;
    static struct activity activity;
    activity_begin(&activity, false);
#define SWITCHES(own, forced) \
    "Name:\tx\nvoluntary_ctxt_switches:\t" #own "\nnonvoluntary_ctxt_switches:\t" #forced "\n"
    activity_see_thread(&activity, 2, 1, SWITCHES(10, 1));
    activity_see_thread(&activity, 2, 1, SWITCHES(15, 2));
    activity_see_thread(&activity, 2, 7, SWITCHES(4, 0));
    activity_see_thread(&activity, 0, 8, "");
    assert_true(activity.total.voluntary == 19 && activity.total.involuntary == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(days_are_thinned_evenly_and_keep_their_extremes),
        cmocka_unit_test(only_a_flight_recorder_has_a_history),
        cmocka_unit_test(throttling_is_read_in_both_versions),
        cmocka_unit_test(an_older_kernels_descriptors_are_counted_a_part_at_a_time),
        cmocka_unit_test(switches_add_up_over_the_threads_of_a_lane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

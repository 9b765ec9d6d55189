#include "analyzer/model/measure.h"

#include "analyzer/base/array.h"
#include "analyzer/model/heap_names.h"

#include <stdio.h>
#include <string.h>

const char *const row_key_names[] = {"name", "detail", "path", "function",
                                     "line", "stack",  "file", NULL};

static const struct weights allocations = {
    {[BY_PATH] = "path_alloc", "function_alloc", "line_alloc", "stack_alloc"},
    .call_sites = "call_site_alloc",
    .usual_rows = NOT_MAPPED,
    .has_heaps = true,
    .recorded_by = "--alloc stacks",
    .columns = {"self-alloc", "self-allocs", "leaked", "peak", "short-lived", "alloc"},
    .subject = "allocation",
};

static const struct weights times = {
    {[BY_PATH] = "path_time", "function_time", "line_time", "stack_time"},
    .usual_rows = "1",
    .recorded_by = "--cpu 1000 --waits 100us",
    .columns = {"self-cpu", "cpu", "self-wait", "wait", "self-samples", "samples"},
    .subject = "sample",
};

/* clang-format off */
#define ROLLED_UP .origin = FROM_ROLL_UPS, .is_reserved = true
#define OF_PASSES(column) .origin = FROM_PASSES, .source = (column), .is_reserved = true
#define OF_TASKS(column) .origin = FROM_TASKS, .source = (column), .is_reserved = true
#define OF_BLOCKS(column) .weights = &allocations, .weight = (column)
#define SAMPLED(column) .weights = &times, .weight = (column)
#define OF_HEAPS(column) .of_process = \
    "(SELECT max(" column ") FROM heap WHERE heap.upid = process.upid AND " NOT_MAPPED ")"
#define ALLOCATED(column) ROLLED_UP, OF_BLOCKS(column), .outside = "outside_" column
#define PERCENTILE .origin = FROM_HISTOGRAM, .combining = COMBINE_MAX

const struct measure measures[] = {
    [FIGURE_CALLS] = {"calls", "calls", UNIT_COUNT, "the number of spans",
        ROLLED_UP, .has_no_children = true, .pprof = "calls"},
    [FIGURE_TOTAL_DUR] = {"total", "total_dur", UNIT_NANOSECONDS, "time, with children",
        ROLLED_UP, .older = "time", .title = "time", .pprof = "time", .of_file = "dur"},
    [FIGURE_SELF_DUR] = {"self", "self_dur", UNIT_NANOSECONDS, "time, without children",
        ROLLED_UP, .self_of = "total"},
    [FIGURE_MIN_DUR] = {"min", "min_dur", UNIT_NANOSECONDS, "the time of the shortest call",
        .origin = FROM_ROLL_UPS, .combining = COMBINE_MIN, .has_no_children = true},
    [FIGURE_MAX_DUR] = {"max", "max_dur", UNIT_NANOSECONDS, "the time of the longest call",
        .origin = FROM_ROLL_UPS, .combining = COMBINE_MAX, .has_no_children = true},
    [FIGURE_ALLOC_BYTES] = {"alloc", "alloc_bytes", UNIT_BYTES,
        "bytes allocated, with children or callees",
        ALLOCATED("alloc_bytes"), .title = "allocated bytes", .pprof = "alloc_space",
        .of_file = "alloc_bytes"},
    [FIGURE_ALLOC_COUNT] = {"allocs", "alloc_count", UNIT_COUNT,
        "allocations, with children or callees",
        ALLOCATED("alloc_count"), .title = "allocation count", .pprof = "alloc_objects"},
    [FIGURE_SELF_ALLOC_BYTES] = {"self-alloc", "self_alloc_bytes", UNIT_BYTES,
        "bytes that it allocated itself",
        ALLOCATED("alloc_bytes"), .self_of = "alloc"},
    [FIGURE_SELF_ALLOC_COUNT] = {"self-allocs", "self_alloc_count", UNIT_COUNT,
        "allocations that it made itself",
        ALLOCATED("alloc_count"), .self_of = "allocs"},
    [FIGURE_P50_DUR] = {"p50", "p50_dur", UNIT_NANOSECONDS,
        "the time that half of the calls stay within", PERCENTILE},
    [FIGURE_P95_DUR] = {"p95", "p95_dur", UNIT_NANOSECONDS,
        "the time that 95% of the calls stay within", PERCENTILE},
    [FIGURE_P99_DUR] = {"p99", "p99_dur", UNIT_NANOSECONDS,
        "the time that 99% of the calls stay within", PERCENTILE},
    [FIGURE_P999_DUR] = {"p99.9", "p999_dur", UNIT_NANOSECONDS,
        "the same for 99.9%, given 1,000 calls", PERCENTILE},
    [FIGURE_P9999_DUR] = {"p99.99", "p9999_dur", UNIT_NANOSECONDS,
        "the same for 99.99%, given 10,000 calls", PERCENTILE},
    [FIGURE_PEAK_BYTES] = {"peak", "peak_bytes", UNIT_BYTES,
        "its bytes that were live at the heap's peak",
        OF_BLOCKS("peak_bytes"), .older = "peak-heap", .pprof = "peak_space"},
    [FIGURE_LEAKED_BYTES] = {"leaked", "leaked_bytes", UNIT_BYTES,
        "its bytes that were not freed when the recording ended",
        OF_BLOCKS("leaked_bytes"), .older = "retained-heap", .pprof = "inuse_space"},
    [FIGURE_LEAKED_COUNT] = {"leaks", "leaked_count", UNIT_COUNT,
        "its blocks that were not freed when the recording ended",
        OF_BLOCKS("leaked_count")},
    [FIGURE_SHORT_LIVED] = {"short-lived", "short_lived_count", UNIT_COUNT,
        "its blocks that their thread freed before its next allocation",
        OF_BLOCKS("short_lived_count")},
    [FIGURE_LIVE_BYTES] = {"live", "live_bytes", UNIT_BYTES,
        "its bytes that were live at the window's end", OF_BLOCKS("live_bytes")},
    [FIGURE_GROWTH_BYTES] = {"growth", "growth_bytes", UNIT_BYTES,
        "its bytes live at the window's end less those at its start",
        OF_BLOCKS("growth_bytes"), .is_signed = true},

    {"cpu", "cpu_dur", UNIT_NANOSECONDS, "CPU time, with children or callees",
        OF_PASSES("cpu_dur"), .is_cpu_clock = true, SAMPLED("cpu_dur"), .pprof = "cpu",
        .of_file = "cpu_dur"},
    {"self-cpu", "self_cpu_dur", UNIT_NANOSECONDS, "CPU time, without children or callees",
        .origin = FROM_PASSES, .source = "cpu_dur", .is_cpu_clock = true, SAMPLED("cpu_dur"),
        .self_of = "cpu"},
    {"wait", "wait_dur", UNIT_NANOSECONDS, "time blocked, with children or callees",
        SAMPLED("wait_dur"), .pprof = "wait"},
    {"self-wait", "self_wait_dur", UNIT_NANOSECONDS, "time blocked, without children or callees",
        SAMPLED("wait_dur"), .self_of = "wait"},
    {"samples", "samples", UNIT_COUNT, "samples, or a profile's own unit, with children or callees",
        SAMPLED("samples"), .pprof = "samples"},
    {"self-samples", "self_samples", UNIT_COUNT, "samples, without children or callees",
        SAMPLED("samples"), .self_of = "samples"},
    {"user", "user_dur", UNIT_NANOSECONDS, "a pass's CPU time outside the kernel",
        OF_PASSES("user_dur")},
    {"idle", "idle_dur", UNIT_NANOSECONDS, "a pass's time off the CPU", OF_PASSES("idle_dur")},
    {"gc", "gc_dur", UNIT_NANOSECONDS, "a pass's time in collections", OF_PASSES("gc_dur")},
    {"task-time", "task_dur", UNIT_NANOSECONDS, "the time of a pass's tasks", OF_TASKS("dur")},
    {"task-cpu", "task_cpu_dur", UNIT_NANOSECONDS, "the CPU time of a pass's tasks",
        OF_TASKS("cpu_dur")},
    {"task-alloc", "task_alloc_bytes", UNIT_BYTES, "bytes that a pass's tasks allocated",
        OF_TASKS("alloc_bytes")},
    {"top-heap", "top_heap", UNIT_BYTES, "how far a pass raised the heap's high-water mark",
        OF_PASSES("top_heap")},
    {"abs-top-heap", "abs_top_heap", UNIT_BYTES, "the heap's high-water mark after a pass",
        .origin = FROM_PASSES, .source = "abs_top_heap", .combining = COMBINE_MAX},
    {"peak-heap", "peak_heap", UNIT_BYTES,
        "the largest heap seen until a pass or a program ends",
        OF_PASSES("peak_heap"), OF_HEAPS("peak_bytes"), .combining = COMBINE_MAX},
    {"retained-heap", "retained_heap", UNIT_BYTES,
        "all bytes in use after a pass, or at a program's end",
        OF_PASSES("retained_heap"), OF_HEAPS("end_bytes"), .combining = COMBINE_MAX},
    {"peak-resident", "peak_resident", UNIT_BYTES, "a program's largest resident size",
        .of_process = "peak_resident", .combining = COMBINE_MAX, .is_reserved = true,
        .of_file = "peak_resident"},
};
/* clang-format on */

_Static_assert(COUNT_OF(measures) <= MOST_MEASURES, "raise MOST_MEASURES");

const struct measure *measure_next(const struct measure *measure)
{
    for (size_t i = measure ? (size_t)measure_figure(measure) + 1 : 0; i < COUNT_OF(measures); i++)
        if (measures[i].name)
            return &measures[i];
    return NULL;
}

struct measure measure_of_counter(const char *name, bool is_peak)
{
    return (struct measure){name,
                            name,
                            UNIT_COUNT,
                            "a counter of the program's own",
                            .origin = FROM_COUNTERS,
                            .combining = is_peak ? COMBINE_MAX : COMBINE_SUM};
}

bool measure_has_key(const struct measure *measure, enum row_key key)
{
    if (key == BY_FILE)
        return measure->of_file != NULL;
    if (key_is_code(key))
        return measure->weights != NULL;
    if (measure->origin == FROM_HISTOGRAM)
        return key == BY_NAME;
    /* Weights and the self form of a pass's measure follow from paths, which have no details. */
    return key != BY_DETAIL || measure->of_process ||
           (measure->origin != FROM_NOWHERE &&
            (measure->origin != FROM_PASSES || !measure->self_of));
}

const struct measure *measure_find(const char *word, enum row_key key)
{
    const struct measure *older = NULL;
    EACH_MEASURE (measure) {
        if (!measure_has_key(measure, key))
            continue;
        if (strcmp(measure->name, word) == 0)
            return measure;
        if (measure->older && strcmp(measure->older, word) == 0)
            older = measure;
    }
    return older;
}

const struct measure *measure_total(const struct measure *measure)
{
    EACH_MEASURE (total)
        if (measure->self_of && strcmp(total->name, measure->self_of) == 0)
            return total;
    return measure;
}

const struct measure *measure_self(const struct measure *measure)
{
    EACH_MEASURE (self)
        if (measure->origin != FROM_COUNTERS && self->self_of &&
            strcmp(self->self_of, measure->name) == 0)
            return self;
    return measure;
}

bool measure_is_wait(const struct measure *measure)
{
    return measure->weights == &times && strcmp(measure->weight, "wait_dur") == 0;
}

enum figure measure_total_slot(const struct measure *measure)
{
    return measure_is_rolled_up(measure) ? measure_figure(measure_total(measure)) : FIGURE_OTHER;
}

enum figure measure_self_slot(const struct measure *measure)
{
    return measure_is_rolled_up(measure) ? measure_figure(measure_self(measure))
                                         : FIGURE_SELF_OTHER;
}

enum figure measure_slot(const struct measure *measure, enum row_key key)
{
    const bool is_total =
        !measure->self_of && (key == BY_PATH || measure->origin == FROM_PASSES ||
                              measure->of_process || measure_includes_callees(measure));
    return is_total ? measure_total_slot(measure) : measure_self_slot(measure);
}

const struct measure *weights_next(const struct weights *weights, const struct measure *measure,
                                   bool with_self)
{
    do
        measure = measure_next(measure);
    while (measure && (measure->weights != weights || (measure->self_of && !with_self)));
    return measure;
}

const struct measure *measure_companion(const struct measure *measure)
{
    const struct measure *lead = weights_lead(measure->weights);
    return lead != measure_total(measure) ? lead : weights_next(lead->weights, lead, false);
}

struct measure_names measure_names(enum row_key key, bool only_sums)
{
    struct measure_names names = {""};
    EACH_MEASURE (measure) {
        const size_t used = strlen(names.text);
        if (measure_has_key(measure, key) && (!only_sums || measure->combining == COMBINE_SUM))
            snprintf(names.text + used, sizeof names.text - used, "%s%s", used ? ", " : "",
                     measure->name);
    }
    return names;
}

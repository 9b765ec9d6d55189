#include "analyzer/readers/native/tunings.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/base/text/units.h"

static bool is_exact(enum alloc_mode mode)
{
    return mode == ALLOC_COUNTS || mode == ALLOC_STACKS;
}

static int64_t time_of_next(const struct native_tunings *tunings)
{
    const struct trace_process *process = tunings->process;
    return tunings->next < process->tuning_count
               ? process->tunings[tunings->next].values[TUNING_TIME]
               : INT64_MAX;
}

void native_tunings_learn(struct native_tunings *tunings, bool may_go_on)
{
    const struct trace_process *process = tunings->process;
    tunings->next_time = time_of_next(tunings);
    for (; tunings->learned + may_go_on < process->tuning_count; tunings->learned++) {
        const struct trace_tuning *tuning = &process->tunings[tunings->learned];
        const int64_t end = tuning->end < process->last_time ? tuning->end : process->last_time;
        if (tuning->values[TUNING_PAUSED] != 0)
            sink_unknown(tunings->sink, (struct time_range){tuning->values[TUNING_TIME], end},
                         UNKNOWN_PAUSED);
    }
}

static void forget(struct native_tunings *tunings, uint32_t heap, int64_t time)
{
    saturating_add(&tunings->forgotten_bytes,
                   sink_forget_blocks(tunings->sink, tunings->upid, heap, time));
}

static void change(struct native_tunings *tunings, const int64_t *values)
{
    const int64_t time = values[TUNING_TIME];
    const enum alloc_mode mode = (uint8_t)values[TUNING_ALLOC_MODE];
    const bool turns_off = mode == ALLOC_OFF && tunings->mode != ALLOC_OFF;
    const bool turns_inexact = is_exact(tunings->mode) && !is_exact(mode);
    tunings->is_paused = values[TUNING_PAUSED] != 0;
    if (tunings->is_paused) {
        forget(tunings, SINK_EVERY_HEAP, time);
        requests_interrupt(tunings->requests, time);
    }
    for (size_t i = 0; turns_inexact && i < COUNT_OF(tunings->malloc_heaps); i++) {
        if (tunings->malloc_heaps[i] != 0)
            forget(tunings, tunings->malloc_heaps[i], time);
    }
    if (turns_off)
        forget(tunings, tunings->mapped_heap, time);
    tunings->misses_malloc_releases =
        turns_inexact || (tunings->misses_malloc_releases && !is_exact(mode));
    tunings->misses_unmappings = tunings->is_paused || mode == ALLOC_OFF;
    /* Going from samples to every call, the releases of the unsampled blocks come unannounced. */
    tunings->has_missed_blocks |=
        tunings->is_paused || turns_off || is_exact(mode) != is_exact(tunings->mode);
    tunings->mode = mode;
}

void native_tunings_advance(struct native_tunings *tunings, int64_t time)
{
    while (tunings->next < tunings->process->tuning_count && tunings->next_time <= time) {
        change(tunings, tunings->process->tunings[tunings->next++].values);
        tunings->next_time = time_of_next(tunings);
    }
}

void native_tunings_end(struct native_tunings *tunings)
{
    native_tunings_advance(tunings, INT64_MAX);
    if (!tunings->has_missed_blocks)
        return;
    sink_limit_coverage(tunings->sink, COVERAGE_PAUSED);
    if (tunings->forgotten_bytes == 0)
        return;
    char *message = memory_format(
        "%s was live when ctl paused it or left an exact allocation mode; what became of that is "
        "not known, so it is in no later peak or leak, and what replaces it looks like growth",
        readable_size(tunings->forgotten_bytes).text);
    sink_diagnostic(tunings->sink, "unfollowed_blocks", (uint64_t)tunings->forgotten_bytes,
                    message);
    free(message);
}

/* The public functions for passes, tasks, collections, counters and heaps. */
#include "writer/library/api.h"

#include "writer/profile/counters.h"

#include <errno.h>

_Static_assert(PASSTRACE_COLUMN_TASK_ALLOC == 1 << PROFILE_TASK_ALLOC &&
                   PASSTRACE_COLUMNS_FULL == (1 << PROFILE_COLUMNS) - 1,
               "one numbering of the columns");

int passtrace_columns_parse(const char *list, unsigned *columns)
{
    return list != NULL && profile_columns_parse(list, columns) ? 0 : -EINVAL;
}

const char *passtrace_columns_help(void)
{
    return profile_columns_help;
}

int64_t passtrace_now(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

void passtrace_pass_begin(passtrace_name name, unsigned flags)
{
    api()->pass_begin(name, flags, NULL);
}

unsigned passtrace_pass_scope_begin(passtrace_name name, unsigned flags)
{
    api()->pass_begin(name, flags, NULL);
    return api()->depth();
}

void passtrace_pass_begin_detail(passtrace_name name, unsigned flags, const char *detail)
{
    api()->pass_begin(name, flags, detail);
}

void passtrace_pass_end(void)
{
    api()->pass_end();
}

void passtrace_profile_print(FILE *out, unsigned columns)
{
    api()->profile_print(out, columns);
}

void passtrace_profile_reset(void)
{
    api()->profile_reset();
}

void passtrace_profile_stream(FILE *out)
{
    api()->profile_stream(out);
}

void passtrace_profile_time(int time)
{
    api()->profile_time(time);
}

void passtrace_profile_probe(passtrace_probe *probe, void *context)
{
    api()->profile_probe(probe, context);
}

void passtrace_profile_hook(const char *passes, passtrace_hook *hook, void *context)
{
    api()->profile_hook(passes, hook, context);
}

passtrace_task passtrace_task_create(const char *purpose)
{
    return api()->task_create(purpose);
}

void passtrace_task_begin(passtrace_task task)
{
    api()->task_begin(task);
}

void passtrace_task_end(void)
{
    api()->task_end();
}

void passtrace_gc_begin(passtrace_name pool, const char *cause, unsigned flags)
{
    api()->gc_begin(pool, cause, flags);
}

void passtrace_gc_end(void)
{
    api()->gc_end();
}

void passtrace_gc_report(passtrace_name pool, const char *cause, unsigned flags, int64_t start,
                         int64_t end)
{
    api()->gc_report(pool, cause, flags, start, end);
}

static __attribute__((noinline, cold)) void count_uncommon(passtrace_name name, int64_t delta)
{
    api()->count(name, delta);
}

/* Aligned, with the rest cold, so that the common case runs straight from a cache line's start. */
__attribute__((aligned(64))) void passtrace_count(passtrace_name name, int64_t delta)
{
    if (!counter_try(RECORD_SUM, name, delta))
        count_uncommon(name, delta);
}

static __attribute__((noinline, cold)) void peak_uncommon(passtrace_name name, int64_t value)
{
    api()->peak(name, value);
}

__attribute__((aligned(64))) void passtrace_peak(passtrace_name name, int64_t value)
{
    if (!counter_try(RECORD_PEAK, name, value))
        peak_uncommon(name, value);
}

void passtrace_level(passtrace_name name, int64_t value)
{
    api()->level(name, value);
}

int64_t passtrace_counter_value(passtrace_name name)
{
    return api()->counter_value(name);
}

void passtrace_counters_reset(void)
{
    api()->counters_reset();
}

passtrace_heap passtrace_heap_create(const char *name, unsigned flags)
{
    return api()->heap_create(name, flags);
}

void passtrace_heap_alloc(passtrace_heap heap, const void *address, size_t size)
{
    api()->heap_alloc(heap, address, size);
}

void passtrace_heap_free(passtrace_heap heap, const void *address)
{
    api()->heap_free(heap, address);
}

void passtrace_heap_alloc_bulk(passtrace_heap heap, size_t bytes, size_t objects)
{
    api()->heap_alloc_bulk(heap, bytes, objects);
}

void passtrace_heap_free_bulk(passtrace_heap heap, size_t bytes)
{
    api()->heap_free_bulk(heap, bytes);
}

void passtrace_heap_release(passtrace_heap heap)
{
    api()->heap_release(heap);
}

void passtrace_heap_sample_alloc(passtrace_heap heap, const passtrace_sample *sample)
{
    api()->heap_sample_alloc(heap, sample);
}

void passtrace_heap_sample_free(passtrace_heap heap, const void *address)
{
    api()->heap_sample_free(heap, address);
}

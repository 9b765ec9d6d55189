/* The table of calls, and the public functions for recordings and spans. Parentheses keep the
 * header's macros from expanding their names. */
#include "writer/library/api.h"

#include "writer/core/labels.h"
#include "writer/core/names.h"
#include "writer/core/producer.h"
#include "writer/library/crashes/crashes.h"
#include "writer/library/drain_link.h"
#include "writer/library/lifecycle.h"
#include "writer/profile/collections.h"
#include "writer/profile/counters.h"
#include "writer/profile/heaps.h"
#include "writer/profile/hooks.h"
#include "writer/profile/ledger.h"
#include "writer/profile/passes.h"
#include "writer/requests/fibers.h"
#include "writer/requests/requests.h"
#include "writer/stacks/samples.h"

#include <errno.h>

int passtrace_recording;

static passtrace_name intern(const char *text)
{
    const int saved_errno = errno;
    const passtrace_name name = names_intern(text);
    errno = saved_errno;
    return name;
}

static void thread_name(const char *name)
{
    producer_name_thread(intern(name));
}

static void begin(passtrace_name name)
{
    if (!producer_try_span(TAG_BEGIN, name))
        producer_emit_plain(TAG_BEGIN, name);
}

static void begin_detail(passtrace_name name, const char *detail)
{
    if (detail == NULL) {
        begin(name);
        return;
    }
    struct record record = {.kind = RECORD_DETAIL};
    record_set_text(&record, detail);
    producer_emit(&(struct event){.tag = TAG_BEGIN_RECORD, .name = name, .record = &record});
}

static void end(void)
{
    if (!producer_try_span(TAG_END, 0))
        producer_emit_plain(TAG_END, 0);
}

static void mark(passtrace_name name)
{
    static const struct record record = {.kind = RECORD_MARK};
    producer_emit(&(struct event){.tag = TAG_RECORD, .name = name, .record = &record});
}

/* The mark is left out where it would have to wait for a ring, or for room in one. */
static void trigger(passtrace_name reason)
{
    if (producer.busy == 0 && producer_has_room())
        mark(reason);
    drain_link_trigger(reason);
}

static unsigned depth(void)
{
    return producer_depth();
}

static void alloc(const void *address, size_t size)
{
    if (address != NULL)
        producer_alloc((uintptr_t)address, size, 0);
}

static void release(const void *address)
{
    if (address != NULL)
        producer_free(0, (uintptr_t)address);
}

const struct api own_api = {
    .size = sizeof own_api,
    .start = lifecycle_start,
    .flush = lifecycle_flush,
    .stop = lifecycle_stop,
    .intern = intern,
    .thread_name = thread_name,
    .begin = begin,
    .begin_detail = begin_detail,
    .end = end,
    .mark = mark,
    .depth = depth,
    .alloc = alloc,
    .free = release,
    .snapshot = lifecycle_snapshot,
    .label = labels_set,
    .unwind = unwind_to,
    .pass_begin = pass_begin,
    .pass_end = pass_end,
    .profile_print = ledger_print,
    .profile_reset = ledger_reset,
    .profile_stream = ledger_stream,
    .profile_time = sample_set_time,
    .profile_probe = sample_set_probe,
    .profile_hook = hooks_set,
    .task_create = task_create,
    .task_begin = task_begin,
    .task_end = task_end,
    .gc_begin = gc_begin,
    .gc_end = gc_end,
    .gc_report = gc_report,
    .count = counter_count,
    .peak = counter_peak,
    .level = counter_level,
    .counter_value = counter_value,
    .counters_reset = counters_reset,
    .heap_create = heap_create,
    .heap_alloc = heap_alloc,
    .heap_free = heap_free,
    .heap_alloc_bulk = heap_alloc_bulk,
    .heap_free_bulk = heap_free_bulk,
    .heap_release = heap_release,
    .heap_sample_alloc = heap_sample,
    .heap_sample_free = heap_sample_free,
    .arg_int = argument_int,
    .arg_real = argument_real,
    .arg_text = argument_text,
    .async_begin = request_begin,
    .async_end = request_end,
    .link = request_link,
    .fiber_switch = fiber_switch,
    .trigger = trigger,
    .catch_crashes = crashes_catch,
};

int passtrace_start(const passtrace_options *options)
{
    return api()->start(options);
}

int passtrace_flush(void)
{
    return api()->flush();
}

int passtrace_stop(void)
{
    return api()->stop();
}

int passtrace_snapshot(const char *file)
{
    return api()->snapshot(file);
}

void passtrace_trigger(passtrace_name reason)
{
    api()->trigger(reason);
}

void passtrace_catch_crashes(void)
{
    api()->catch_crashes();
}

int passtrace_label(const char *key, const char *value)
{
    return api()->label(key, value);
}

passtrace_name passtrace_intern(const char *text)
{
    return api()->intern(text);
}

void passtrace_thread_name(const char *name)
{
    api()->thread_name(name);
}

/* Out of line, so that the common case needs no stack. A copy that forwards has no ring, and so
 * always comes here. */
static __attribute__((noinline)) void begin_uncommon(passtrace_name name)
{
    api()->begin(name);
}

static __attribute__((noinline)) void end_uncommon(void)
{
    api()->end();
}

void(passtrace_begin)(passtrace_name name)
{
    if (!producer_try_span(TAG_BEGIN, name))
        begin_uncommon(name);
}

void(passtrace_end)(void)
{
    if (!producer_try_span(TAG_END, 0))
        end_uncommon();
}

void(passtrace_begin_detail)(passtrace_name name, const char *detail)
{
    api()->begin_detail(name, detail);
}

void(passtrace_mark)(passtrace_name name)
{
    api()->mark(name);
}

unsigned passtrace_depth(void)
{
    return producer.limit != 0 ? producer_depth() : api()->depth();
}

void passtrace_unwind(unsigned target)
{
    api()->unwind(target);
}

void(passtrace_alloc)(const void *address, size_t size)
{
    api()->alloc(address, size);
}

void(passtrace_free)(const void *address)
{
    api()->free(address);
}

/* A scope is known by its depth; 0 if its begin was dropped. */
/* NOLINTNEXTLINE(readability-non-const-parameter): it misses the atomic store */
unsigned passtrace_scope_begin(passtrace_name *cache, const char *text)
{
    /* Acquire and release pair with each other: the name is defined before another thread uses it.
     */
    passtrace_name name = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (name == 0) {
        name = passtrace_intern(text);
        __atomic_store_n(cache, name, __ATOMIC_RELEASE);
    }
    const unsigned outer = passtrace_depth();
    (passtrace_begin)(name);
    return passtrace_depth() > outer ? outer + 1 : 0;
}

void passtrace_scope_end(unsigned scope)
{
    passtrace_unwind(scope - 1);
}

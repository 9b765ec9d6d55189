#include "format/read/facts/threads.h"

#include <stdlib.h>

static int by_serial(const void *left, const void *right)
{
    const uint32_t a = ((const struct thread_facts *)left)->serial;
    const uint32_t b = ((const struct thread_facts *)right)->serial;
    return (a > b) - (a < b);
}

static int by_serial_then_order(const void *left, const void *right)
{
    const uint64_t a = ((const struct thread_facts *)left)->order;
    const uint64_t b = ((const struct thread_facts *)right)->order;
    const int order = by_serial(left, right);
    return order != 0 ? order : (a > b) - (a < b);
}

void core_times_raise(int64_t times[CORE_SERIAL], const struct record *record)
{
    for (unsigned i = 0; i < CORE_SERIAL; i++) {
        if (time_value(record, i) > times[i])
            times[i] = time_value(record, i);
    }
}

static bool is_older(const struct thread_facts *thread, const struct trace_window *window)
{
    return window->follows_loss && thread->start_time < window->start;
}

void core_times_confine(int64_t times[CORE_SERIAL], const struct thread_facts *thread,
                        const struct trace_process *process)
{
    const bool is_unknown = thread->window < 0 && is_older(thread, &process->windows[0]);
    for (unsigned i = 0; i < CORE_SERIAL; i++)
        times[i] = is_unknown || times[i] < 0 ? -1 : times[i] - thread->unseen[i];
}

/* What a thread's times gained up to their first reading in a window was gained before it. */
static void take_reading(struct thread_facts *thread, const struct thread_facts *reading,
                         const struct trace_window *windows)
{
    const bool is_first =
        reading->window > thread->window && is_older(thread, &windows[reading->window]);
    for (unsigned i = 0; i < CORE_SERIAL; i++) {
        if (reading->times[i] <= thread->times[i])
            continue;
        if (is_first)
            thread->unseen[i] += reading->times[i] - (thread->times[i] > 0 ? thread->times[i] : 0);
        thread->times[i] = reading->times[i];
    }
    if (reading->window > thread->window)
        thread->window = reading->window;
}

void thread_facts_merge(thread_facts_list *list, const struct trace_window *windows)
{
    if (list->count == 0)
        return;
    struct thread_facts *threads = list->items;
    qsort(threads, list->count, sizeof threads[0], by_serial_then_order);
    struct thread_facts *last = threads;
    for (size_t i = 1; i < list->count; i++) {
        if (threads[i].serial != last->serial)
            *++last = threads[i];
        else if (threads[i].name != 0)
            last->name = threads[i].name;
        if (last->is_estimated && threads[i].start_time != 0) {
            last->start_time = threads[i].start_time;
            last->is_estimated = threads[i].is_estimated;
        }
        take_reading(last, &threads[i], windows);
    }
    list->count = (size_t)(last - threads) + 1;
    for (size_t i = 0; i < list->count; i++)
        threads[i].order = 0; /* before any that are read later */
}

const struct thread_facts *thread_facts_find(const thread_facts_list *list, uint32_t serial)
{
    const struct thread_facts wanted = {.serial = serial};
    return list->count == 0 ? NULL
                            : bsearch(&wanted, list->items, list->count, sizeof wanted, by_serial);
}

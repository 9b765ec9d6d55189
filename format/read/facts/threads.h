/* What a recording's chunks say of its threads: their names, starts and times on a core. */
#ifndef FORMAT_READ_FACTS_THREADS_H
#define FORMAT_READ_FACTS_THREADS_H

#include "format/chunk.h"
#include "format/read/list.h"
#include "format/read/reader.h"

struct thread_facts {
    uint32_t serial;
    uint32_t name; /* the last that it had */
    int64_t tid;
    int64_t start_time; /* 0: unknown */
    bool is_estimated;  /* from the ring file, by a clock that the drain may yet correct */
    uint64_t order;
    int64_t times[CORE_SERIAL];  /* by enum core_value */
    int64_t unseen[CORE_SERIAL]; /* the part of them that is outside the windows */
    int32_t window;              /* in which they were last read; -1 before that */
};

typedef LIST(struct thread_facts) thread_facts_list;

/* Any time that is believed can be subtracted from any other. */
static inline int64_t time_value(const struct record *record, unsigned index)
{
    const int64_t time = record_value(record, index, -1);
    return time >= 0 && time < (int64_t)(MAX_TICKS * TICK_NS) ? time : -1;
}

/* Leaves one for each thread, in the order of their serials. */
void thread_facts_merge(thread_facts_list *list, const struct trace_window *windows);

/* After a merge. NULL if no chunk lists it. */
const struct thread_facts *thread_facts_find(const thread_facts_list *list, uint32_t serial);

/* Keeps the higher of each: both the thread and the drain tell them, at different moments. */
void core_times_raise(int64_t times[CORE_SERIAL], const struct record *record);

/* Takes off what lies outside the windows; they become -1 if that is not known. */
void core_times_confine(int64_t times[CORE_SERIAL], const struct thread_facts *thread,
                        const struct trace_process *process);

#endif

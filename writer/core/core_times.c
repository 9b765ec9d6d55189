#include "writer/core/core_times.h"

#include "writer/core/producer.h"

#include <errno.h>
#include <fcntl.h>

static struct core_usage read_own(pid_t tid)
{
    char text[64];
    /* The kernel has to make each step of such a path anew for each process. */
    const bool is_main = tid == atomic_load(&the_recording()->process);
    read_text_file(AT_FDCWD, is_main ? "/proc/self/schedstat" : "/proc/thread-self/schedstat", text,
                   sizeof text);
    /* The file's CPU time is as old as the last tick. */
    return (struct core_usage){clock_ns(CLOCK_THREAD_CPUTIME_ID), parse_schedstat(text).runnable};
}

void core_times_begin(unsigned process_flags)
{
    if ((process_flags & PROCESS_WAITS) == 0)
        return;
    const pid_t tid = gettid();
    /* A fork starts the counts afresh, but an exec does not. */
    if ((process_flags & PROCESS_FORKED) == 0)
        the_control()->earlier_usage = read_own(tid);
    atomic_store(&the_control()->first_tid, tid);
}

void core_times_tell(void)
{
    /* They are not worth holding up an exit for: the drain has older ones. */
    if (producer.busy != 0 || !producer_has_room())
        return;
    const struct ring_control *control = the_control();
    if (atomic_load(&control->first_tid) == 0 || atomic_load(&control->idle_head) == producer.head)
        return;
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const pid_t tid = atomic_load(&producer.lane->owner);
    const struct core_usage usage = usage_while_recorded(control, tid, read_own(tid));
    pthread_setcancelstate(cancel_state, NULL);
    const int64_t values[] = {[CORE_CPU] = usage.cpu, [CORE_RUNNABLE] = usage.runnable};
    const struct record record = {
        .kind = RECORD_CORE_TIMES, .values = values, .value_count = CORE_SERIAL};
    producer_emit(&(struct event){.tag = TAG_RECORD, .record = &record});
    errno = saved_errno;
}

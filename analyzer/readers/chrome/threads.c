#include "analyzer/readers/chrome/threads.h"

#include "analyzer/base/memory.h"
#include "analyzer/readers/chrome/arguments.h"
#include "analyzer/readers/chrome/summary.h"

static uint32_t process_index(struct threads *threads, const struct event *event)
{
    const struct slice pid = event_text(event, TEXT_PID);
    const uint32_t id = intern(&threads->pids, pid.bytes, pid.size);
    if (id > threads->processes.count)
        ARRAY_PUSH(&threads->processes, (struct process){0});
    return id - 1;
}

/* A thread's key is its ids, and then the size of the first. */
static void look_up_thread(struct threads *threads, const struct event *event)
{
    byte_array *key = &threads->key;
    key->count = 0;
    bytes_append(key, event->texts, event->ends[TEXT_TID]);
    bytes_append(key, &event->ends[TEXT_PID], sizeof event->ends[0]);
    threads->latest = intern(&threads->keys, key->items, key->count);
    if (threads->latest > threads->threads.count)
        ARRAY_PUSH(&threads->threads, (struct thread){.process = process_index(threads, event)});
}

static inline struct thread *find_thread(struct threads *threads, const struct event *event)
{
    const size_t size = event->ends[TEXT_TID];
    const byte_array *key = &threads->key;
    if (key->count != size + sizeof event->ends[0] || !same_bytes(key->items, event->texts, size) ||
        memcmp(key->items + size, &event->ends[TEXT_PID], sizeof event->ends[0]) != 0)
        look_up_thread(threads, event);
    return &threads->threads.items[threads->latest - 1];
}

void threads_name(struct threads *threads, const struct event *event)
{
    struct thread *thread = find_thread(threads, event);
    char **name = event->kind == EVENT_THREAD_NAME
                      ? &thread->name
                      : &threads->processes.items[thread->process].name;
    const struct slice text = event_text(event, TEXT_NAME);
    free(*name);
    *name = memory_copy_text(text.bytes, text.size);
}

/* An id that is no number serves as the name, unless there is one. */
static int64_t number_or_name(struct slice id, char **name)
{
    int64_t number = 0;
    if (id_of(id, &number))
        return number;
    if (*name == NULL)
        *name = memory_copy_text(id.bytes, id.size);
    return SINK_UNKNOWN;
}

struct process *threads_process(struct threads *threads, const struct event *event)
{
    const uint32_t index = find_thread(threads, event)->process;
    struct process *process = &threads->processes.items[index];
    if (process->upid != 0)
        return process;
    const struct facts *facts = threads->facts;
    const struct slice pid = event_text(event, TEXT_PID);
    const uint32_t id = intern_find(&facts->pids, pid.bytes, pid.size);
    const struct lifetime lifetime =
        id != 0 ? facts->lifetimes.items[id - 1] : (struct lifetime){0, 0};
    const int64_t start = aligned_time(threads, lifetime.first);
    const int64_t number = number_or_name(pid, &process->name);
    process->last = aligned_time(threads, lifetime.last);
    process->is_joined = threads->join != NULL && number == join_pid(threads->join);
    process->upid =
        process->is_joined
            ? join_upid(threads->join)
            : sink_foreign_process(
                  threads->sink,
                  &(struct sink_foreign_process){
                      number, start, process->last,
                      facts->origin != 0 && threads->join == NULL ? start : SINK_UNKNOWN,
                      process->name});
    return process;
}

static __attribute__((noinline)) void begin_thread(struct threads *threads, struct thread *thread,
                                                   const struct event *event)
{
    const struct slice tid = event_text(event, TEXT_TID);
    const int64_t number = number_or_name(tid, &thread->name);
    const struct sink_thread row = {threads_process(threads, event)->upid, number,
                                    aligned_time(threads, event->ts), thread->name,
                                    slice_equals(tid, event_text(event, TEXT_PID))};
    thread->is_summary =
        is_summary_thread(thread->name, threads->processes.items[thread->process].name);
    lanes_add(&thread->lanes, sink_thread_begin(threads->sink, &row));
}

struct thread *threads_thread(struct threads *threads, const struct event *event)
{
    struct thread *thread = find_thread(threads, event);
    if (thread->lanes.count == 0)
        begin_thread(threads, thread, event);
    return thread;
}

void threads_close(struct threads *threads)
{
    for (size_t index = 0; index < threads->threads.count; index++) {
        struct thread *thread = &threads->threads.items[index];
        const int64_t last = threads->processes.items[thread->process].last;
        lanes_close(&thread->summaries, last, false);
        lanes_close(&thread->includes, last, false);
        lanes_close(&thread->lanes, last, true);
        ARRAY_FREE(&thread->waiting_flows);
        free(thread->name);
    }
    for (size_t index = 0; index < threads->processes.count; index++)
        free(threads->processes.items[index].name);
    ARRAY_FREE(&threads->threads);
    ARRAY_FREE(&threads->processes);
    ARRAY_FREE(&threads->key);
    intern_free(&threads->keys);
    intern_free(&threads->pids);
}

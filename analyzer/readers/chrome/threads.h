/* The processes and threads of one file, by the text of their ids, so that any two stay apart. */
#ifndef ANALYZER_READERS_CHROME_THREADS_H
#define ANALYZER_READERS_CHROME_THREADS_H

#include "analyzer/readers/chrome/facts.h"
#include "analyzer/readers/chrome/nesting.h"
#include "analyzer/readers/join/join.h"

struct process {
    char *name;
    uint32_t upid; /* 0 until it has an event */
    int64_t last;
    bool is_joined;
    struct sink_track *instants; /* NULL until it has one */
};

/* It ends in the thread's next span. */
struct waiting_flow {
    int64_t source;
    uint64_t offset;
};

struct thread {
    char *name;
    uint32_t process; /* an index */
    lane_list lanes;  /* empty until it has an event */
    lane_list includes;
    lane_list summaries;
    bool is_summary;
    ARRAY(struct waiting_flow) waiting_flows;
    uint32_t profile; /* of its latest sample, which lasts until: */
    int64_t sampled_until;
};

/* Starts zeroed but for the first three. */
struct threads {
    struct sink *sink;
    const struct facts *facts;
    struct join *join; /* or NULL */
    struct intern_table pids;
    ARRAY(struct process) processes;
    struct intern_table keys;
    ARRAY(struct thread) threads;
    byte_array key;
    uint32_t latest;
};

/* The file's time on the clock that all files of a build share, or on the recording's. */
static inline int64_t aligned_time(const struct threads *threads, int64_t ts)
{
    int64_t sum = 0;
    if (__builtin_add_overflow(ts, threads->facts->origin, &sum))
        return ts > 0 ? INT64_MAX - 1 : INT64_MIN + 1;
    if (threads->join != NULL)
        return join_time(threads->join, sum);
    return sum == INT64_MAX ? sum - 1 : sum + (sum == SINK_UNKNOWN);
}

void threads_name(struct threads *threads, const struct event *event);

/* These tell the sink of it the first time. The pointer holds until the next call. */
struct process *threads_process(struct threads *threads, const struct event *event);
struct thread *threads_thread(struct threads *threads, const struct event *event);

/* True if the event is of the process that is joined. Its threads are then the join's. */
static inline bool threads_is_joined(struct threads *threads, const struct event *event)
{
    return threads->join != NULL && threads_process(threads, event)->is_joined;
}

void threads_close(struct threads *threads);

#endif

/* What else is known of a span or a sample that is selected in a timeline. */
#ifndef ANALYZER_QUERY_TIMELINE_FACTS_H
#define ANALYZER_QUERY_TIMELINE_FACTS_H

#include "analyzer/query/timeline/spans.h"

/* Each may be QUERY_UNKNOWN. */
struct span_facts {
    int64_t self_dur, alloc_bytes, alloc_count;
    int64_t cpu_dur, gc_dur; /* of a pass or a task */
    int64_t pass_id;         /* that made a task */
};

struct span_facts timeline_facts(struct timeline_reader *reader, int64_t id);

/* Without the detail. */
void timeline_each_argument(struct timeline_reader *reader, int64_t id,
                            void (*take)(void *context, const char *key, const char *value),
                            void *context);

/* A stack's functions from the innermost, until `take` returns false. `file` may be NULL. */
void timeline_each_frame(struct timeline_reader *reader, int64_t stack,
                         bool (*take)(void *context, const char *function, const char *file,
                                      int64_t line),
                         void *context);

/* What the kernel counted over a thread's life; each may be QUERY_UNKNOWN. */
struct thread_facts {
    int64_t cpu_dur, runnable_dur;
};

struct thread_facts timeline_thread_facts(struct timeline_reader *reader, int64_t utid);

/* Nanoseconds since 1970, by the process's last heartbeat before `ts`; or QUERY_UNKNOWN. */
int64_t timeline_wall_time(struct timeline_reader *reader, int64_t upid, int64_t ts);

/* A name's slowest span with this detail, else on this path, else of all; or 0. */
int64_t timeline_slowest(struct timeline_reader *reader, const char *name, int64_t path_id,
                         const char *detail);

#endif

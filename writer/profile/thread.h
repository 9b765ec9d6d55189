/* What the profiler keeps for each thread, with or without a trace. */
#ifndef WRITER_PROFILE_THREAD_H
#define WRITER_PROFILE_THREAD_H

#include "writer/core/recording.h"
#include "writer/profile/sample.h"

enum {
    MAX_FRAMES = 4096
};

/* One counter on one thread. */
struct tally {
    _Atomic int64_t total; /* written by its thread, read by any */
    _Atomic int64_t *cell; /* where the innermost span's share grows; valid while armed */
    _Atomic bool has_peak;
    uint64_t armed; /* see armed_key() in counters.h; 0: not */
};

/* An open pass or task. */
struct frame {
    passtrace_task task; /* for a pass: what its tasks start from */
    bool is_task;
    uint8_t hooks;
    uint32_t depth;            /* passtrace_depth() inside it */
    uint32_t told_of_tasks_in; /* the recording that knows it has tasks */
    uint32_t detail_end;       /* in `details`, where it starts at the end of the frame before */
    struct sample start;
    struct {
        int64_t cpu, user, reported;
    } earlier; /* in its fiber's earlier runs; `start` has these three for this run */
    int64_t gc_ns;
    int64_t gc_until;
};

struct thread_profile {
    struct thread_profile *next;
    pid_t tid;
    uint32_t frame_count; /* changed under the lock, since collections look at other threads' */
    uint32_t frames_beyond;
    uint32_t first_frame;       /* of the running fiber; those below are the thread's own */
    uint32_t own_frames_beyond; /* the thread's, while a fiber runs */
    _Atomic int64_t scratch;    /* the cell of every tally while nothing is recorded */

    uint32_t gc_depth;
    passtrace_name gc_pool;
    unsigned gc_flags;
    int64_t gc_start;
    char gc_cause[RECORD_MAX_TEXT + 1];

    struct tally tallies[RING_MAX_CELLS + 1]; /* [0] is never armed */
    struct frame frames[MAX_FRAMES];
    char details[4 * RECORD_MAX_TEXT];
};

/* NULL until the thread needs one. */
extern THREAD_LOCAL struct thread_profile *own_profile;

/* NULL if there is no memory. It is one that a thread which has gone left behind, or a new one. */
struct thread_profile *thread_profile(void);

/* One lock covers the list of threads and all else that the profiler shares. */
void profile_lock(void);
void profile_unlock(void);
struct thread_profile *first_thread_profile(void);

#endif

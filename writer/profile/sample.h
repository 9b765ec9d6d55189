/* The readings taken at both ends of a pass or a task. */
#ifndef WRITER_PROFILE_SAMPLE_H
#define WRITER_PROFILE_SAMPLE_H

#include "format/profile_tree.h"
#include "writer/passtrace.h"

/* Nanoseconds and bytes; -1 where unknown. */
struct sample {
    int64_t wall;
    int64_t time; /* by the clock of the time column */
    int64_t cpu;
    int64_t user;
    int64_t reported; /* bytes that the thread's allocation events add up to */
    passtrace_heap_sample heap;
};

/* The probe runs outside the clocks' readings, so the two go in opposite orders. */
void sample_start(struct sample *sample);
void sample_end(struct sample *sample);

/* All but `heap`. */
void sample_clocks(struct sample *sample);

struct profile_cost sample_cost(const struct sample *start, const struct sample *end);

/* Of the process so far, for the top level's "other"; CPU figures are the calling thread's. */
struct profile_cost sample_process_cost(void);

/* The heap's high-water mark when it was first sampled since the last reset, or -1. */
int64_t sample_first_top_heap(void);
void sample_forget_first(void);

/* The second is for the child. */
void sample_before_fork(void);
void sample_after_fork(void);

void sample_set_time(int time);
void sample_set_probe(passtrace_probe *probe, void *context);

#endif

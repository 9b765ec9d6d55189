/* Gives each process and track of a Chrome export ids of its own, and names them in the file. */
#ifndef ANALYZER_EXPORT_CHROME_PLACES_H
#define ANALYZER_EXPORT_CHROME_PLACES_H

#include "analyzer/base/map.h"
#include "analyzer/db/sequence.h"
#include "analyzer/export/job.h"

struct place {
    int64_t pid;
    int64_t tid;
    int64_t async_id; /* 0 where spans nest on the thread itself */
};

struct places {
    struct export_job *job;
    FILE *out;
    bool has_events;

    struct map pids; /* by upid; one more than the id, as are the tids */
    struct map tids; /* by track */
    struct map taken_pids;
    struct map taken_tids;
    int64_t made_up_count;

    struct sequence lookups; /* a failure fails the job at the close */
    int64_t latest_track;
    struct place latest;
};

struct places places_open(struct export_job *job, FILE *out);
void places_close(struct places *places);

/* These may write events, so call them between two. */
struct place places_of_track(struct places *places, int64_t track);
struct place places_of_process(struct places *places, int64_t upid);

/* Writes an event up to its name, and leaves the object open. */
void places_start_event(struct places *places, struct place place, char phase, const char *name);

#endif

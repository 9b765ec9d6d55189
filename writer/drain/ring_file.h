/* The ring file, as a drain creates, grows and removes it. */
#ifndef WRITER_DRAIN_RING_FILE_H
#define WRITER_DRAIN_RING_FILE_H

#include "writer/drain/job.h"

/* The drain's own knowledge of a region, which the host cannot change. */
struct mapped_region {
    void *mapping;
    uint64_t words;
};

struct ring_file {
    const struct drain_job *job;
    bool is_spent; /* see ring_file_keep() */
    int directory;
    int descriptor;
    int lock; /* a second one, with the lock that says that the host is alive; -1 once handed on */
    uint64_t size;            /* without the page that follows the last region */
    char name[NAME_MAX + 1];  /* of the file, or of a link to it */
    char elsewhere[PATH_MAX]; /* where that link leads; else empty */
    struct ring_front *front;
    uint32_t counts[REGION_KINDS];
    struct mapped_region segments[REGION_KINDS][MAX_SEGMENTS];
    struct mapped_region lanes[MAX_LANES];
};

/* Creates `trace_name`.ring, with a log and one lane. 0 or -errno. */
int ring_file_create(struct ring_file *file, const struct drain_job *job, const char *trace_name,
                     uint64_t recording_id);

/* Adds the next region of that kind. 0 or -errno. */
int ring_file_add(struct ring_file *file, enum region_kind kind);

/* Making and removing a ring file costs more than all else in a short process. So one that was
 * hardly used may stay, in place of its removal and close, for the next ring_file_create() to
 * rename. Readers ignore it beside a complete trace. False if it is not fit for that. */
bool ring_file_keep(struct ring_file *file);

void ring_file_remove(const struct ring_file *file);
void ring_file_close(struct ring_file *file);

#endif

/* The ring file, as the drain thread creates, grows and removes it. */
#ifndef WRITER_RING_FILE_H
#define WRITER_RING_FILE_H

#include "writer/core/recording.h"

struct ring_file {
    int descriptor;
    int lock; /* a second, never mapped descriptor: its lock ends with the drain thread */
    int directory;
    uint64_t size;
    char name[NAME_MAX + 1];  /* of the file, or of a link to it */
    char elsewhere[PATH_MAX]; /* where that link leads; else empty */
};

static inline uint64_t log_segment_words(uint32_t segment)
{
    return (uint64_t)8192 << segment;
}

/* Creates `trace_name`.ring and maps its header as the recording's. 0 or -errno. */
int ring_file_create(struct ring_file *file, int directory, const char *trace_name,
                     const char *ring_dir, uint64_t recording_id);

/* Adds zeroed storage and maps it; NULL, with errno, if there is none. */
void *ring_file_extend(struct ring_file *file, size_t size, uint64_t *offset);

bool ring_file_add_log_segment(struct ring_file *file);

/* Unmaps the header and the log, and removes the file unless it is to be kept. */
void ring_file_close(struct ring_file *file, bool keep);

/* Puts plain memory in place of a mapping that some thread may be about to write to. */
void detach_from_file(void *mapping, size_t size);

#endif

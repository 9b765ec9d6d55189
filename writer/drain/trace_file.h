/* The trace, as a drain creates it and appends to it. A flight recorder has several files
 * and reuses them in a cycle. All are opened at the start: the host may give up the right later. */
#ifndef WRITER_DRAIN_TRACE_FILE_H
#define WRITER_DRAIN_TRACE_FILE_H

#include "format/encode/chunk_builder.h"
#include "writer/drain/ring_file.h"

struct trace_file {
    int directory;
    unsigned count;
    unsigned current;
    int descriptors[MAX_TRACE_FILES];
    uint64_t sizes[MAX_TRACE_FILES];
    uint64_t file_budget; /* 0: one file, without limit */
    uint64_t preamble_size;
    uint64_t largest_chunk;
    uint64_t recording_id;
    uint64_t next_sequence;
    uint64_t rotations;
    char name[NAME_MAX + 1];
};

/* Where a chunk starts. */
struct trace_place {
    uint64_t rotations;
    uint64_t sequence;
    unsigned file;
    uint64_t offset;
};

/* Creates the trace and its ring file, under the first name that is free for all. 0 or -errno. */
int trace_file_create(struct trace_file *trace, struct ring_file *ring,
                      const struct drain_job *job);

/* Makes an empty file in place of one that was removed. 0 or -errno. */
int trace_file_replace(struct trace_file *trace, unsigned number, const struct drain_job *job);

/* Seals the builder's chunk and appends it whole or not at all. 0 or -errno. */
int trace_file_append(struct trace_file *trace, struct chunk_builder *builder);

/* That of the next chunk. */
struct trace_place trace_file_end(const struct trace_file *trace);

/* False once it has been rotated away. */
bool trace_file_has(const struct trace_file *trace, struct trace_place place);

bool trace_file_is_full(const struct trace_file *trace);
unsigned trace_file_oldest(const struct trace_file *trace);
void trace_file_reuse_oldest(struct trace_file *trace);

/* Makes room on a full disk. False if there is no old file to empty. */
bool trace_file_give_up_oldest(struct trace_file *trace);

/* What is in the current file so far only repeats what an older one said. */
void trace_file_end_preamble(struct trace_file *trace);

void trace_file_remove_unused(const struct trace_file *trace);
void trace_file_remove(struct trace_file *trace);
void trace_file_close(struct trace_file *trace);

#endif

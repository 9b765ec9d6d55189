/* A copy of the trace's files as they were at one moment, oldest first, in one file. */
#ifndef WRITER_DRAIN_SNAPSHOT_H
#define WRITER_DRAIN_SNAPSHOT_H

#include "writer/drain/trace_file.h"

struct snapshot {
    bool is_active;
    int error;
    int descriptor;
    uint64_t start_size;      /* of what comes before the files */
    struct trace_file source; /* as it was */
    unsigned files_done;
    off_t copied; /* of the file in hand */
};

/* What is to be saved. */
struct snapshot_plan {
    int descriptor;                  /* of an empty file */
    const struct trace_place *start; /* NULL: the oldest */
    struct buffer facts;             /* for its first chunk */
    struct buffer chunks;            /* to follow that one */
    struct buffer preamble;          /* chunks to follow those, before the start */
};

/* Takes over the descriptor, and releases the buffers. */
void snapshot_begin(struct snapshot *snapshot, const struct trace_file *trace,
                    struct chunk_builder *builder, struct snapshot_plan *plan);

/* Of the whole file. Only before the first piece. */
uint64_t snapshot_size(const struct snapshot *snapshot);

/* False once there is nothing more to copy. */
bool snapshot_save_piece(struct snapshot *snapshot);

/* Copies all that is still wanted of a file which is about to be reused. */
void snapshot_save_file(struct snapshot *snapshot, unsigned number);

/* 0 or -errno. */
int snapshot_end(struct snapshot *snapshot);

#endif

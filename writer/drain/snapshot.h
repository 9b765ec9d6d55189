/* A copy of the trace's files as they were at one moment, oldest first, in one file. */
#ifndef WRITER_DRAIN_SNAPSHOT_H
#define WRITER_DRAIN_SNAPSHOT_H

#include "writer/drain/trace_file.h"

struct snapshot {
    bool is_active;
    int error;
    int descriptor;
    struct trace_file source; /* as it was */
    unsigned files_done;
    off_t copied; /* of the file in hand */
};

/* Takes over the descriptor, of an empty file. */
void snapshot_begin(struct snapshot *snapshot, const struct trace_file *trace, int descriptor,
                    struct chunk_builder *builder, const struct buffer *extra_chunks);

/* False once there is nothing more to copy. */
bool snapshot_save_piece(struct snapshot *snapshot);

/* Copies all that is still wanted of a file which is about to be reused. */
void snapshot_save_file(struct snapshot *snapshot, unsigned number);

/* 0 or -errno. */
int snapshot_end(struct snapshot *snapshot);

#endif

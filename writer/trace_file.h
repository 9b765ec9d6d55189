/* The trace file, as the drain thread creates it and appends to it. */
#ifndef WRITER_TRACE_FILE_H
#define WRITER_TRACE_FILE_H

#include "format/chunk_builder.h"
#include "writer/ring_file.h"

struct trace_file {
    int directory;
    int descriptor;
    uint64_t size;
    uint64_t recording_id;
    uint64_t next_sequence;
    char name[NAME_MAX + 1];
};

/* Creates the trace and its ring file, under the first name that is free for both. 0 or -errno. */
int trace_file_create(struct trace_file *trace, struct ring_file *ring,
                      const struct settings *settings);

/* Seals the builder's chunk and appends it whole or not at all. 0 or -errno. */
int trace_file_append(struct trace_file *trace, struct chunk_builder *builder);

void trace_file_remove(const struct trace_file *trace);

#endif

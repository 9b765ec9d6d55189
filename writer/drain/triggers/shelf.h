/* The files of triggered snapshots, beside the trace: their names, and the room that they take.
 * For app.passtrace, the first is app.snapshot-1.passtrace. */
#ifndef WRITER_DRAIN_TRIGGERS_SHELF_H
#define WRITER_DRAIN_TRIGGERS_SHELF_H

#include "writer/drain/trace_file.h"

enum shelf_name {
    SHELF_FINAL,
    SHELF_EARLY,  /* whole, but it ends soon after its cause */
    SHELF_HIDDEN, /* being written */
};

void shelf_name(const struct trace_file *trace, uint32_t number, enum shelf_name kind,
                char name[NAME_MAX + 1]);

/* The first number after that one whose names are not taken. */
uint32_t shelf_next_number(const struct trace_file *trace, uint32_t number);

/* Of the snapshots of all recordings in the directory, but for the early copy of that number. */
uint64_t shelf_bytes(const struct trace_file *trace, uint32_t number);

/* Under the hidden name. A descriptor, or -errno. */
int shelf_create(const struct trace_file *trace, uint32_t number);

/* Gives the hidden file another name. The final one does away with the early copy. 0 or -errno. */
int shelf_publish(const struct trace_file *trace, uint32_t number, enum shelf_name kind);

void shelf_remove(const struct trace_file *trace, uint32_t number, enum shelf_name kind);

#endif

/* Reads the ring file's log of names and facts while the host appends to it. */
#ifndef WRITER_DRAIN_LOG_H
#define WRITER_DRAIN_LOG_H

#include "format/buffer.h"
#include "writer/drain/ring_file.h"

/* A place in the log. Starts zeroed. */
struct log_cursor {
    uint32_t segment;
    uint64_t position;
};

/* False at the log's end, or at words that are no record. */
bool log_next(const struct ring_file *file, struct log_cursor *cursor, struct record *record,
              struct record_storage *storage);

/* Where the log has each name. Starts zeroed. */
struct log_names {
    struct log_cursor indexed;
    struct buffer by_id;
};

void log_names_catch_up(struct log_names *names, const struct ring_file *file,
                        struct record_storage *storage);

/* For the next recording. Keeps a little memory, since to map it costs a short one dearly. */
void log_names_clear(struct log_names *names);
void log_names_release(struct log_names *names);

/* A name_lookup for the encoder, of a struct log_names. */
const char *log_names_lookup(const void *names, uint32_t name, uint32_t *size);

#endif

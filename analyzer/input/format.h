/* An input format is one file that fills in this struct, and one row in format.c. */
#ifndef ANALYZER_INPUT_FORMAT_H
#define ANALYZER_INPUT_FORMAT_H

#include "analyzer/sink/sink.h"
#include "format/error.h"

/* The first bytes of a file. Every format but the native one sees them decompressed. */
struct file_head {
    char bytes[8192];
    size_t size;
};

/* What is known of a file before its events are read. */
struct input_probe {
    uint64_t bytes;
    uint64_t identity; /* equal in copies of one recording; 0 if the format has none */
    uint64_t events;   /* of two copies, the one with more is read */
    const char *clock; /* the column of `input` */
};

struct symbols;

struct read_progress {
    /* To be called every few milliseconds with this file's bytes so far. False: stop reading. */
    bool (*report)(void *context, uint64_t bytes_read);
    void *context;
};

/* Errors start with the path. */
struct input_format {
    const char *name;
    bool (*recognizes)(const char *path, const struct file_head *head);
    /* True for a file that is read as a part of another. */
    bool (*is_companion)(const char *path);
    /* False if the file is of no use. */
    bool (*probe)(const char *path, struct input_probe *probe, struct error *error);
    /* Feeds the sink's current input. False if an error stopped it early. */
    bool (*read)(const char *path, struct sink *sink, struct symbols *symbols,
                 const struct read_progress *progress, struct error *error);
};

extern const struct input_format native_format;

bool file_head_read(const char *path, struct file_head *head, struct error *error);

/* NULL if no format recognizes the file. */
const struct input_format *input_format_of(const char *path, const struct file_head *head);

#endif

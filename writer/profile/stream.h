/* The CSV reporter: a row for each pass, task and collection, in nanoseconds and bytes. */
#ifndef WRITER_PROFILE_STREAM_H
#define WRITER_PROFILE_STREAM_H

#include "format/profile_tree.h"

struct stream_row {
    const char *kind;
    uint32_t name;
    const char *detail;
    size_t detail_size;
    uint32_t pass;
    int64_t start;
    int64_t end;
    const struct profile_cost *cost; /* NULL: none */
};

void stream_header(FILE *out);
void stream_row(FILE *out, const struct stream_row *row);

#endif

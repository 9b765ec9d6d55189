/* Every valid chunk of one recording, in order: from the trace, its parts and its ring file. */
#ifndef FORMAT_READ_CATALOG_H
#define FORMAT_READ_CATALOG_H

#include "format/read/chunk_file.h"
#include "format/read/ring/fold.h"

struct catalog {
    char *trace_path;
    char *ring_path;
    bool has_ring; /* of this recording */
    bool ring_is_alive;
    unsigned file_count;
    struct chunk_file files[MAX_TRACE_FILES];
    struct chunk_file recovered; /* in memory: what the ring file adds */
    chunk_list chunks;           /* by sequence number */
    struct chunk_tools tools;
    struct problems problems;
    struct trace_totals totals;
};

/* On a zeroed catalog, which must be released even after a failure. `witness` may be NULL. */
bool catalog_open(struct catalog *catalog, const char *path, const struct fold_witness *witness,
                  struct error *error);
void catalog_release(struct catalog *catalog);

/* Brings the totals of chunks and events up to date. */
void catalog_count(struct catalog *catalog);

/* Like chunk_load(), but notes why a chunk is skipped. */
enum chunk_load catalog_load(struct catalog *catalog, const struct chunk_place *chunk,
                             uint32_t wanted, struct chunk_parts *parts, struct error *error);
void catalog_note_invalid(struct catalog *catalog, const struct chunk_place *chunk);

#endif

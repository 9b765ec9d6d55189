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

/* The steps of catalog_open(), for a recording that goes on. The first sets `*usable` if there is a
 * ring file with something in it. The second appends the chunks that are new in each file. */
struct ring_image;
bool catalog_read_ring(struct catalog *catalog, struct ring_image *ring, bool *usable,
                       struct error *error);
bool catalog_scan_again(struct catalog *catalog, const struct ring_image *ring,
                        struct error *error);
bool catalog_join_ring(struct catalog *catalog, const struct ring_image *ring,
                       const struct fold_witness *witness, struct error *error);

/* For qsort(). */
int chunks_by_sequence(const void *left, const void *right);

/* Like chunk_load(), but notes why a chunk is skipped. */
enum chunk_load catalog_load(struct catalog *catalog, const struct chunk_place *chunk,
                             uint32_t wanted, struct chunk_parts *parts, struct error *error);
void catalog_note_invalid(struct catalog *catalog, const struct chunk_place *chunk);

#endif

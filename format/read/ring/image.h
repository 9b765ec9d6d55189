/* A copy of what a ring file holds, taken safely even while its process writes to it, and the
 * chunks that it adds to its trace (spec/ring.md, "Recovery"). */
#ifndef FORMAT_READ_RING_IMAGE_H
#define FORMAT_READ_RING_IMAGE_H

#include "format/read/chunk_file.h"
#include "format/ring.h"

struct lane_image {
    uint32_t number;
    uint64_t head;
    uint64_t dropped;
    struct ring_open_gap gap;
    struct ring_open_wait wait;
    struct ring_checkpoint start;
    uint64_t cell_count;
    struct ring_cell *cells; /* in the same block as the words */
    uint64_t *words;         /* from the start's position to the head */
};

struct ring_image {
    struct ring_header *header;
    bool is_alive;
    LIST(struct lane_image) lanes;
    LIST(uint64_t) log;
};

enum ring_read {
    RING_READ,
    RING_UNUSABLE, /* not a ring file, or not yet */
    RING_FAILED,   /* see the error */
};

/* On a zeroed image. Take it before scanning the trace, which then has all that the image lacks. */
enum ring_read ring_image_read(struct ring_image *image, int descriptor, const char *path,
                               struct problems *problems, struct error *error);
void ring_image_release(struct ring_image *image);

struct recovery {
    const uint64_t *lane_ends; /* for each lane, the position that the trace reaches */
    uint64_t next_sequence;
    enum ending ending; /* for a process that is gone and left no word */
    int ending_code;
    int output; /* the chunks are appended to this descriptor */
};

/* False, with errno, if memory or the output failed. */
bool ring_image_recover(const struct ring_image *image, const struct recovery *recovery,
                        struct problems *problems);

#endif

/* Turns a lane's ring words into the columns of a chunk. The drain thread and recovery share it. */
#ifndef FORMAT_ENCODE_ENCODER_H
#define FORMAT_ENCODE_ENCODER_H

#include "format/encode/block_encoder.h"
#include "format/encode/chunk_builder.h"
#include "format/encode/lane_state.h"
#include "format/encode/plain_run.h"
#include "format/encode/unpaired.h"

enum {
    ENCODER_MAX_WORDS = 1 << 17, /* keeps every part below CHUNK_MAX_PART */
};

/* A name's text, or NULL if it has none. */
typedef const char *name_lookup(const void *context, uint32_t name, uint32_t *size);

/* Large: put it on fresh pages, then set the fields before the builder, and init that. */
struct encoder {
    name_lookup *lookup;
    const void *lookup_context;
    const struct clock_map *clock;
    uint64_t tick_limit; /* no event is later, whatever its stamp says */
    /* With no other thread to be in order with, allocations get their times to 0.1 ms only: exact
     * ones would be most of their size. */
    bool is_only_lane;

    struct chunk_builder builder;
    struct unpaired requests;

    /* Of the chunk being made. */
    struct clock_line line;
    uint64_t address;
    struct block_encoder blocks;
    uint32_t name_count;
    struct buffer names_used;
    struct buffer scratch;
    uint64_t kinds_used;
    int64_t previous_values[RECORD_EVENT_KINDS][RECORD_MAX_VALUES];
    struct record_storage storage;
    struct buffer name_indexes; /* a uint32_t by name; 0: not in the chunk yet */
    struct plain_ops plain_ops;
};

void encoder_release(struct encoder *encoder);

/* Builds a chunk of the events from the lane's position towards `head`, about `max_words` of them
 * at most, and advances the lane. With none, the chunk holds the lane's state alone.
 * False if it stopped at words that are no event; the chunk holds those before. */
bool encode_lane(struct encoder *encoder, uint32_t lane_number, struct lane_state *lane,
                 struct ring_span ring, uint64_t head, uint64_t max_words);

/* What a lane's thread leaves beside its events. */
struct lane_remainder {
    const struct ring_open_gap *gap;
    const struct ring_cell *cells;
    uint64_t cell_count;
    const struct ring_open_wait *wait;
};

/* Builds a chunk of the gap and the wait in which the lane ends, and of its cells. False if it has
 * none. */
bool encode_remainder(struct encoder *encoder, uint32_t lane_number, struct lane_state *lane,
                      const struct lane_remainder *remainder);

#endif

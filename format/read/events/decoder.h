/* Turns the columns of one chunk back into events, as they were stored. */
#ifndef FORMAT_READ_EVENTS_DECODER_H
#define FORMAT_READ_EVENTS_DECODER_H

#include "format/read/chunk_file.h"
#include "format/read/events/block_decoder.h"
#include "format/read/texts.h"

struct decoder {
    struct chunk_parts loaded;
    LIST(uint32_t) names; /* the reader's number for each of the chunk's */
    uint32_t events_left;
    uint64_t first_tick;
    uint64_t last_tick;
    uint64_t tick;
    uint64_t address;
    struct block_model blocks;

    /* The lane as the chunk starts; its open spans follow from decoder_next_open_span(). */
    uint32_t thread_serial;
    uint32_t depth;

    uint64_t kinds_used;
    int64_t (*values)[RECORD_MAX_VALUES]; /* the last of each kind */
};

/* Once `loaded` holds the chunk. False if it breaks the format, or if `texts->failed`. */
bool decoder_start(struct decoder *decoder, const struct chunk_header *header, struct texts *texts);

/* The part of decoder_start() that needs only PART_NAMES. */
bool decoder_read_names(struct decoder *decoder, struct texts *texts);

/* A TRACE_BEGIN for each open span, outermost first. `decoder_start()` has checked them. */
void decoder_next_open_span(struct decoder *decoder, struct trace_event *event);

/* While events are left. Sets all but the event's thread. False if the chunk breaks the format. */
bool decoder_next(struct decoder *decoder, struct trace_event *event);

void decoder_release(struct decoder *decoder);

#endif

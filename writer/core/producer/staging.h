/* Putting events into a ring that is known to have room for them, and for a clock event before
 * each. */
#ifndef WRITER_CORE_PRODUCER_STAGING_H
#define WRITER_CORE_PRODUCER_STAGING_H

#include "writer/core/producer.h"

static inline uint64_t event_words(const struct event *event)
{
    if (event->record != NULL)
        return 1 + ring_record_words(event->record);
    if (event->tag == TAG_ALLOC)
        return RING_ALLOC_WORDS;
    return event->tag == TAG_FREE ? RING_FREE_WORDS : 1;
}

void producer_put_event(const struct event *event, uint64_t stamp);
void producer_put_record(const struct record *record, uint64_t stamp);

/* Turns the cells into events. A kill at any point leaves each count in exactly one of the two. */
void producer_empty_cells(uint64_t stamp);

#endif

/* Sorts events in bounded memory: sorted runs, which go to disk past a budget, are merged. */
#ifndef ANALYZER_READERS_CHROME_SORTER_H
#define ANALYZER_READERS_CHROME_SORTER_H

#include "analyzer/readers/chrome/event.h"
#include "format/error.h"

/* Each goes first by time, and last by place in the file. */
enum event_order {
    ORDER_LONGER_FIRST, /* by thread, then by duration */
    ORDER_BY_THREAD,
    ORDER_FOR_PAIRING, /* clang's includes, which share one id, by their place alone */
};

/* Needs no sorter, so that any thread can do it. Leaves no spare room. */
void events_sort(byte_array *records, enum event_order order);

struct sorter;

struct sorter *sorter_create(enum event_order order);

/* Takes over records that events_sort() has put in the sorter's order. */
void sorter_add_run(struct sorter *sorter, byte_array *records);

void sorter_add(struct sorter *sorter, const struct event *head,
                const struct slice texts[TEXT_COUNT]);

/* What is added after this is sorted apart from what came before. */
void sorter_end_section(struct sorter *sorter);
void sorter_next_section(struct sorter *sorter);

/* Ends the adding. The event holds until the next call; NULL after the section's last. */
const struct event *sorter_next(struct sorter *sorter);

/* False if events were lost because the disk failed. */
bool sorter_free(struct sorter *sorter, struct error *error);

#endif

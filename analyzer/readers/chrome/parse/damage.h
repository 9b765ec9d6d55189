/* Passes over text among the events that cannot be read, and counts the events that are in it. */
#ifndef ANALYZER_READERS_CHROME_PARSE_DAMAGE_H
#define ANALYZER_READERS_CHROME_PARSE_DAMAGE_H

#include "analyzer/readers/chrome/facts.h"

/* Zeroed again at the next sound event. */
struct damage {
    bool is_lost;
    bool awaits_phase; /* the event that was counted last has not shown its `ph` */
    size_t open_arrays;
};

/* The text from `at` on is not passed over yet. `offset` is that of the text in the file. */
struct damaged_text {
    struct slice text;
    size_t at;
    uint64_t offset;
    bool is_last;
    struct facts *facts;
};

/* Returns the next place where an event may start, or the array end. */
size_t damage_skip(struct damage *damage, const struct damaged_text *place, enum flaw cause);

/* The same for an object that is sound, ends at `end` and has no `ph`. */
void damage_skip_object(struct damage *damage, const struct damaged_text *place, size_t end);

/* Tells the `]` after the events from one within a damaged event. */
bool damage_ends_events(const struct damage *damage, const struct damaged_text *place);

#endif

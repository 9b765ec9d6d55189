/* The begins and ends of requests whose other halves have not been encoded, which a trace that
 * starts here must repeat. Lanes are encoded in any order, so an end may come first. */
#ifndef FORMAT_ENCODE_UNPAIRED_H
#define FORMAT_ENCODE_UNPAIRED_H

#include <stdbool.h>
#include <stdint.h>

enum {
    UNPAIRED_WAYS = 8,
    UNPAIRED_SET_BITS = 14,
};

/* The latest event of an id. */
struct request_mark {
    uint64_t id;
    uint64_t tick; /* 0: none */
    uint32_t name;
    bool is_end;
    bool is_paired;
};

struct mark_set {
    uint64_t forgotten_end; /* a tick: a begin up to then may have ended */
    struct request_mark marks[UNPAIRED_WAYS];
};

/* Large: put it on fresh pages. Those of a program without requests are never touched. */
struct unpaired {
    bool is_used;
    uint64_t last_gap; /* a tick: a begin up to then may have lost its end, and is not listed */
    struct mark_set sets[1 << UNPAIRED_SET_BITS];
};

/* Where there is no room, it forgets a request rather than take one that has ended for open. */
void unpaired_note(struct unpaired *unpaired, struct request_mark event);
void unpaired_note_gap(struct unpaired *unpaired, uint64_t tick);

/* Start with `*position` at 0. NULL after the last. An end up to the tick `stale` is left out. */
const struct request_mark *unpaired_next(const struct unpaired *unpaired, uint32_t *position,
                                         uint64_t stale);

void unpaired_clear(struct unpaired *unpaired);

#endif

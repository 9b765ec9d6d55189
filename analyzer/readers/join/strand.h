/* One thread's tree, woven of the spans that the program recorded itself and of its guests: those
 * from a tool's profile. The program's spans stay as they are. A guest that does not nest is split
 * into pieces that do, or made longer, and is then marked as inexact. */
#ifndef ANALYZER_READERS_JOIN_STRAND_H
#define ANALYZER_READERS_JOIN_STRAND_H

#include "analyzer/base/array.h"
#include "analyzer/sink/sink.h"

struct guest {
    struct sink_span span;
    int64_t end;     /* INT64_MAX if unfinished */
    bool is_include; /* other guests are split for it, so that a header is never counted twice */
};

struct woven {
    struct guest guest; /* owns its detail */
    int64_t limit;      /* where this piece ends: with the guest, or with one around it */
    unsigned pieces;
    bool is_own; /* the program's; no other field is read */
};

/* Starts zeroed but for the first two. */
struct strand {
    struct sink_track *track;
    int64_t now; /* of the track's latest event */
    ARRAY(struct woven) open;
    ARRAY(struct woven) split; /* guests that go on in a next piece, the outermost last */
    uint64_t misfits;          /* guests whose time was changed notably */
};

/* Ends and resumes guests, as is due by `ts`. */
void strand_advance(struct strand *strand, int64_t ts);

/* When strand_advance() next has something to do; INT64_MAX for never. */
int64_t strand_due(const struct strand *strand);

void strand_begin_guest(struct strand *strand, const struct guest *guest);

/* Each comes just before the program's own begin or end is fed. A root, which stands for the thread
 * or began before the kept events, goes around all guests. */
void strand_begin_own(struct strand *strand, int64_t ts, bool is_root);
void strand_end_own(struct strand *strand, int64_t ts);

/* Goes on, from `ts`, on another track. None of the program's spans is open. */
void strand_move(struct strand *strand, struct sink_track *track, int64_t ts);

/* Ends for good the guests inside the program's innermost span, since their thread ends. */
void strand_end_guests(struct strand *strand, int64_t ts);

void strand_free(struct strand *strand);

#endif

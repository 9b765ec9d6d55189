#include "analyzer/readers/join/strand.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"

enum {
    SLACK_NS = 5000,      /* a profile's times are rounded, so an overlap this small is none */
    NOTABLE_NS = 1000000, /* a smaller change is marked, and not warned of */
    MAX_PIECES = 16,      /* keeps the time linear however spans overlap */
};

static struct woven *innermost_guest(const struct strand *strand)
{
    return strand->open.count > 0 && !ARRAY_LAST(&strand->open)->is_own ? ARRAY_LAST(&strand->open)
                                                                        : NULL;
}

static bool is_well_before(int64_t earlier, int64_t later)
{
    return saturating_distance(earlier, later) > SLACK_NS;
}

static void forget(struct woven *woven)
{
    free((char *)woven->guest.span.detail);
}

static void pass_time(struct strand *strand, int64_t ts)
{
    if (ts > strand->now)
        strand->now = ts;
}

static void begin_piece(struct strand *strand, struct woven woven)
{
    const struct woven *parent = innermost_guest(strand);
    woven.limit =
        parent != NULL && parent->limit < woven.guest.end ? parent->limit : woven.guest.end;
    woven.guest.span.ts = strand->now;
    if (woven.pieces++ > 0)
        woven.guest.span.flags |= SPAN_INEXACT;
    sink_begin(strand->track, &woven.guest.span);
    ARRAY_PUSH(&strand->open, woven);
}

static void end_piece(struct strand *strand, bool is_final)
{
    struct woven woven = strand->open.items[--strand->open.count];
    const int64_t end = woven.guest.end;
    const bool is_early = is_well_before(strand->now, end);
    const bool is_exact = !is_early && !is_well_before(end, strand->now);
    const bool is_unfinished = is_final && end == INT64_MAX;
    sink_end(strand->track, strand->now,
             is_unfinished ? SPAN_UNFINISHED
             : is_exact    ? 0
                           : SPAN_INEXACT);
    if (is_early && !is_final && woven.pieces < MAX_PIECES) {
        ARRAY_PUSH(&strand->split, woven);
        return;
    }
    strand->misfits += !is_unfinished && (saturating_distance(strand->now, end) > NOTABLE_NS ||
                                          saturating_distance(end, strand->now) > NOTABLE_NS);
    forget(&woven);
}

static void end_pieces(struct strand *strand, int64_t ts, bool is_final)
{
    pass_time(strand, ts);
    while (innermost_guest(strand) != NULL)
        end_piece(strand, is_final);
}

void strand_advance(struct strand *strand, int64_t ts)
{
    for (;;) {
        const int64_t due = strand_due(strand);
        if (due != INT64_MAX && due <= strand->now) {
            end_piece(strand, false);
        } else if (strand->split.count > 0) {
            struct woven *rest = &strand->split.items[--strand->split.count];
            if (is_well_before(strand->now, rest->guest.end))
                begin_piece(strand, *rest);
            else
                forget(rest);
        } else if (due != INT64_MAX && due <= ts) {
            pass_time(strand, due);
        } else {
            return;
        }
    }
}

int64_t strand_due(const struct strand *strand)
{
    const struct woven *guest = innermost_guest(strand);
    return guest != NULL ? guest->limit : INT64_MAX;
}

void strand_begin_guest(struct strand *strand, const struct guest *guest)
{
    strand_advance(strand, guest->span.ts);
    pass_time(strand, guest->span.ts);
    for (const struct woven *outer;
         guest->is_include && (outer = innermost_guest(strand)) != NULL &&
         !outer->guest.is_include && is_well_before(outer->limit, guest->end);)
        end_piece(strand, false);
    struct woven woven = {.guest = *guest};
    if (guest->span.detail != NULL)
        woven.guest.span.detail = memory_copy_text(guest->span.detail, guest->span.detail_size);
    begin_piece(strand, woven);
}

void strand_begin_own(struct strand *strand, int64_t ts, bool is_root)
{
    if (is_root) {
        if (innermost_guest(strand) != NULL)
            strand_advance(strand, ts);
        end_pieces(strand, ts, false);
    } else {
        strand_advance(strand, ts);
        pass_time(strand, ts);
        while (strand_due(strand) != INT64_MAX && !is_well_before(strand->now, strand_due(strand)))
            end_piece(strand, false);
    }
    ARRAY_PUSH(&strand->open, (struct woven){.is_own = true});
}

void strand_end_own(struct strand *strand, int64_t ts)
{
    strand_advance(strand, ts);
    end_pieces(strand, ts, false);
    strand->open.count--;
}

void strand_move(struct strand *strand, struct sink_track *track, int64_t ts)
{
    if (strand->track != NULL) {
        strand_advance(strand, ts);
        end_pieces(strand, ts, false);
    }
    strand->track = track;
    strand->now = ts;
}

void strand_end_guests(struct strand *strand, int64_t ts)
{
    strand_advance(strand, ts);
    end_pieces(strand, ts, true);
}

void strand_free(struct strand *strand)
{
    for (size_t index = 0; index < strand->split.count; index++)
        forget(&strand->split.items[index]);
    for (size_t index = 0; index < strand->open.count; index++)
        forget(&strand->open.items[index]);
    ARRAY_FREE(&strand->open);
    ARRAY_FREE(&strand->split);
}

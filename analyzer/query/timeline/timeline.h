/* The lanes of a timeline, and what each shows in a window of time. The work follows the window's
 * columns, not the number of spans. Failures wait in the reader. */
#ifndef ANALYZER_QUERY_TIMELINE_TIMELINE_H
#define ANALYZER_QUERY_TIMELINE_TIMELINE_H

#include "analyzer/base/stretches.h"
#include "analyzer/query/timeline/spans.h"
#include "format/record.h"

/* A track with times, or a level. */
struct timeline_lane {
    int64_t track;
    int64_t utid;  /* 0 unless it is a thread's own track */
    int64_t group; /* equal in the lanes of a process */
    char *title;   /* of the process, or of its file */
    char *name;    /* of the thread or the track */
    int64_t ts, end;
    int height;  /* rows of spans; 0 for a thread without any */
    int top_row; /* 1 if row 0 only stands for the thread's life, and there are more */
    bool is_level;
    bool has_notes;   /* see timeline_item */
    bool has_samples; /* or waits */
    bool was_cut;     /* it was running when its process's recording broke off */
    enum ending ending;
    int64_t signal;
    stretch_set unknown;
};

struct timeline {
    ARRAY(struct timeline_lane) lanes; /* by process, in the order of their starts */
    int64_t origin;                    /* the first lane's start, from which times are told */
    int64_t ts, end;                   /* without most of what was rotated away */
    bool has_clock;                    /* some process knows the time of day */
};

void timeline_load(struct timeline_reader *reader, struct timeline *timeline);
void timeline_free(struct timeline *timeline);

struct timeline_window {
    int64_t ts;
    int64_t step; /* the time of one column; at least 1 */
    int columns;
};

static inline int64_t timeline_window_end(struct timeline_window window)
{
    return window.ts + window.step * window.columns;
}

/* Where several share a column, the later kind is the one to show. */
enum timeline_item_kind {
    TIMELINE_SPAN,
    TIMELINE_LIFE, /* of a thread without spans */
    TIMELINE_LEVEL,
    TIMELINE_SAMPLE, /* or a wait */
    TIMELINE_MARK,
    TIMELINE_COLLECTION,
    TIMELINE_GAP,
    TIMELINE_DEATH,
};

enum {
    TIMELINE_STATE_ROW = -2, /* at the top: running and waiting */
    TIMELINE_NOTE_ROW = -1   /* above the spans: marks, collections, gaps and the death */
};

struct timeline_item {
    enum timeline_item_kind kind;
    int row;
    int64_t id; /* within its kind */
    int64_t ts, end;
    int64_t name, detail; /* a collection's `detail` is a name: its cause */
    int64_t lost_events;  /* of a gap; negative if unknown */
    int64_t stack;        /* of a sample; its `name` is the call that blocked */
    int64_t holder_tid;   /* of the lock that a wait was for; 0 if unknown */
    double level;
    bool is_task, is_wait, unfinished, has_arguments;
};

typedef ARRAY(struct timeline_item) timeline_item_list;

struct timeline_item timeline_span_item(const struct timeline_span *span);

/* Replaces `items` with the lane's samples, its notes and its first `rows` rows of spans, by row
 * and then time. It has every span that is 1.25 columns wide. Of narrower ones it has a sample:
 * given all rows, at least one for each column in which a span begins. */
void timeline_read(struct timeline_reader *reader, const struct timeline_lane *lane,
                   struct timeline_window window, int rows, timeline_item_list *items);

/* The sample or the note of a kind that begins nearest to `ts`, at or after it, or at or before it.
 */
bool timeline_note(struct timeline_reader *reader, const struct timeline_lane *lane,
                   enum timeline_item_kind kind, int64_t ts, bool forward,
                   struct timeline_item *note);

/* Replaces an item with the next or the previous in its row. A span is followed by its sibling or
 * else by the nearest thing to a cousin. False at the lane's end. */
bool timeline_step(struct timeline_reader *reader, const struct timeline_lane *lane,
                   struct timeline_item *item, bool forward);

struct timeline_search {
    bool (*accepts_text)(const void *context, const char *text); /* a name or a detail */
    bool (*accepts_argument)(const void *context, const char *key, const char *value);
    const void *context;
};

/* The nearest span after or before `from_id`, going round, of which anything is accepted; or 0.
 * It scans the spans, unless nothing is accepted. */
int64_t timeline_find(struct timeline_reader *reader, int64_t from_id, bool forward,
                      struct timeline_search wanted);

#endif

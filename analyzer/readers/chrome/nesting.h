/* Puts spans that come in the order of their starts on tracks where they nest. */
#ifndef ANALYZER_READERS_CHROME_NESTING_H
#define ANALYZER_READERS_CHROME_NESTING_H

#include "analyzer/readers/chrome/event.h"
#include "analyzer/sink/sink.h"

struct extent {
    int64_t ts;
    int64_t end; /* INT64_MAX if unfinished */
    uint64_t offset;
    uint64_t end_offset; /* in the file; 0 unless it is a pair */
};

struct lane {
    struct sink_track *track;
    ARRAY(struct extent) open;
};

/* A first lane, and others for spans that partly overlap what is open there. Starts zeroed. */
typedef ARRAY(struct lane) lane_list;

/* Ends what is over by the time that `next` starts. */
void lane_advance(struct lane *lane, const struct extent *next);

/* A lane on which the span nests, advanced to it; NULL if it needs a new one. */
struct lane *lanes_find(lane_list *lanes, const struct extent *span);
struct lane *lanes_add(lane_list *lanes, struct sink_track *track);

/* The track of a span that began before `ts`, and is open or just ends then; or NULL. */
struct sink_track *lanes_reaching(lane_list *lanes, int64_t ts);

/* Ends every span, unfinished ones at `last`, and every track but for a thread's own. */
void lanes_close(lane_list *lanes, int64_t last, bool first_is_thread);

#endif

/* The lanes of levels, for timeline_read() and timeline_step(). An item lasts from one change to
 * the next. */
#ifndef ANALYZER_QUERY_TIMELINE_LEVELS_H
#define ANALYZER_QUERY_TIMELINE_LEVELS_H

#include "analyzer/query/timeline/timeline.h"

/* Adds what holds as the window begins and, of each column's changes, the highest and the last. */
void timeline_read_levels(struct timeline_reader *reader, const struct timeline_lane *lane,
                          struct timeline_window window, timeline_item_list *items);

/* The change at or after `ts`, or at or before it. Of several at one time, it is the last. */
bool timeline_level(struct timeline_reader *reader, const struct timeline_lane *lane, int64_t ts,
                    bool forward, struct timeline_item *item);

#endif

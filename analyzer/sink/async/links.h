/* Ties a request to the spans that work for it, until either ends and it takes their arguments. */
#ifndef ANALYZER_SINK_ASYNC_LINKS_H
#define ANALYZER_SINK_ASYNC_LINKS_H

#include "analyzer/sink/sink.h"

#include <sys/queue.h>

/* A request's track has its links. Any other has those of its open spans, the innermost first. */
LIST_HEAD(span_links, span_link);

/* Ties the innermost span of `track`. False if it is tied to that request already. */
bool links_add(struct sink_track *request, struct sink_track *track);

/* For the span that has just left the track's stack, while its arguments are still there. */
void links_end_span(struct sink_track *track);
void links_end_request(struct sink_track *request);

#endif

/* A Chrome trace that has been read and sorted, and waits for the sink. */
#ifndef ANALYZER_READERS_CHROME_TRACE_H
#define ANALYZER_READERS_CHROME_TRACE_H

#include "analyzer/base/workers.h"
#include "analyzer/readers/chrome/facts.h"
#include "analyzer/readers/chrome/sorter.h"
#include "analyzer/readers/format.h"
#include "analyzer/readers/join/numbered.h"
#include "analyzer/readers/sampled/json_profile.h"
#include "analyzer/symbols/demangle/cache.h"

struct document {
    struct json_profile profile;
    struct facts facts;
};

struct trace {
    struct sorter *whole;   /* in ORDER_LONGER_FIRST */
    struct sorter *halves;  /* in ORDER_FOR_PAIRING */
    struct sorter *pairs;   /* in ORDER_BY_THREAD */
    struct sorter *sampled; /* events that hold samples, in ORDER_BY_THREAD */
    struct json_profile profile;
    struct facts facts;
    ARRAY(struct document) others; /* than the one that `profile` and `facts` are of */
    size_t others_taken;
    thread_life_list numbered_threads; /* if its tids are not the kernel's */
};

/* Fills `whole` and `pairs`. False if an error stopped it early; the events before that are kept.
 * Without workers, the calling thread does it all. */
bool trace_scan(struct trace *trace, const char *path, struct workers *workers,
                const struct read_progress *progress, struct error *error);

/* While scanning. `halves` and `sampled` last from the one call to the other. */
void trace_begin_document(struct trace *trace, bool is_first);
bool trace_finish_document(struct trace *trace, const struct read_progress *progress,
                           struct error *error);

/* After that: go to the first document, and to each later one, which takes over the flaws. */
void trace_rewind(struct trace *trace);
bool trace_next_document(struct trace *trace);

/* Makes spans of `halves`. `progress` is only asked whether to go on. */
void trace_pair(struct trace *trace, const struct read_progress *progress);

/* `progress` gets a count of events. `join` is NULL for a trace that stands alone. */
void trace_feed(struct trace *trace, struct join *join, struct sink *sink,
                struct demangle_cache *demangled, const struct read_progress *progress);

enum {
    TRACE_EVENTS_PER_REPORT = 8192
};

#endif

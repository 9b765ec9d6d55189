/* The spans that were open when a process's recording ended. */
#ifndef ANALYZER_QUERY_SPANS_OPEN_SPANS_H
#define ANALYZER_QUERY_SPANS_OPEN_SPANS_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct open_span {
    int64_t upid;
    int64_t utid; /* QUERY_UNKNOWN for a request or a fiber's span */
    int64_t tid;
    char *thread_name; /* or else its track's; "" if it has none */
    char *name;
    char *detail;  /* or NULL */
    int64_t dur;   /* until the last event */
    int64_t count; /* without a thread, the oldest of a name stands for so many */
};

typedef ARRAY(struct open_span) open_span_list;

/* By process, then by thread, outermost first; without the spans that stand for threads. A
 * process's last ones are those without a thread, by track, oldest first. */
bool open_spans_load(sqlite3 *db, open_span_list *spans, struct error *error);
void open_spans_free(open_span_list *spans);

/* The index of a process's first span, or of where it would be. */
size_t open_spans_find(const open_span_list *spans, int64_t upid);

#endif

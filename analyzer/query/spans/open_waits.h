/* The calls that a process's threads were blocked in when its recording ended. A thread in none
 * has its last CPU sample in that place, or after a crash the last stack that it recorded. */
#ifndef ANALYZER_QUERY_SPANS_OPEN_WAITS_H
#define ANALYZER_QUERY_SPANS_OPEN_WAITS_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct wait_frame {
    char *function;
    char *place; /* "file:line", without the directory; or NULL */
};

typedef ARRAY(struct wait_frame) wait_frame_list;

/* A `take` for rows of a function, a file and a line. */
void wait_frame_take(void *frames, sqlite3_stmt *row);
void wait_frames_free(wait_frame_list *frames);

struct open_wait {
    int64_t utid;
    int64_t tid;
    char *thread_name; /* "" if it has none */
    char *call;        /* "" for a sample */
    int64_t dur;       /* so far, or since the sample */
    int64_t stack;
    int64_t holder_tid;     /* QUERY_UNKNOWN if it is not known */
    bool is_in_circle;      /* going from holder to holder leads back to it */
    bool is_last_stack;     /* from the view of that name, for lack of both */
    wait_frame_list frames; /* innermost first */
};

static inline bool open_wait_is_sample(const struct open_wait *wait)
{
    return wait->call[0] == '\0';
}

typedef ARRAY(struct open_wait) open_wait_list;

/* Those with a holder first, then the main thread's. Free them even after a failure. */
bool open_waits_load(sqlite3 *db, int64_t upid, open_wait_list *waits, struct error *error);
void open_waits_free(open_wait_list *waits);

/* The wait of the thread that holds what `wait` is for, or NULL. */
struct open_wait *open_waits_follow(const open_wait_list *waits, const struct open_wait *wait);

#endif

/* What is known of a process's memory when its recording ended, and its labels. */
#ifndef ANALYZER_QUERY_MEMORY_LAST_STATE_H
#define ANALYZER_QUERY_MEMORY_LAST_STATE_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct holding {
    char *name;
    int64_t bytes;
    int64_t count;
    const char *caveat; /* what the figure lacks, to follow it; "" if nothing */
};

typedef ARRAY(struct holding) holding_list;

/* Numbers are QUERY_UNKNOWN where not given. */
struct last_state {
    int64_t wall_time; /* this and the next three are of the last heartbeat */
    int64_t resident;
    int64_t cgroup_usage;
    int64_t cgroup_limit;
    struct holding heap; /* the fullest; its name is NULL if there is none */
    holding_list paths;  /* the few that hold most of that heap, as "outer > inner" */
    char *labels;        /* "key=value, key=value", or NULL */
};

/* Free the state even after a failure. */
bool last_state_load(sqlite3 *db, int64_t upid, struct last_state *state, struct error *error);
void last_state_free(struct last_state *state);

/* The highest peak of any one heap. Its name is NULL if there is none; else free it. */
bool highest_heap_load(sqlite3 *db, struct holding *peak, struct error *error);

/* Where the largest peak resident size went: the rows of `resident_part`, the unexplained one last,
 * or none if the input does not tell. Free them even after a failure. */
bool resident_parts_load(sqlite3 *db, holding_list *parts, struct error *error);
void holdings_free(holding_list *holdings);

#endif

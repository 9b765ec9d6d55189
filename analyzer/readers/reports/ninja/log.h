/* The lines of a .ninja_log, and which build each is of. */
#ifndef ANALYZER_READERS_REPORTS_NINJA_LOG_H
#define ANALYZER_READERS_REPORTS_NINJA_LOG_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct job {
    int64_t start; /* from the start of its build */
    int64_t end;
    int64_t mtime;
    uint64_t hash;
    char *output;
    size_t place; /* in the log and, once sorted, among the jobs */
    size_t lane;
    bool may_date_start; /* from version 6 on, the mtime is mostly of the command's start */

    /* Set by log_number_builds(). */
    bool is_undated;
    int64_t earliest; /* that its build may have begun, in nanoseconds since 1970 */
    int64_t build;    /* from 1, the oldest */
};

typedef ARRAY(struct job) job_list;

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* The jobs are in the log's order. Returns the number of builds. */
int64_t log_number_builds(job_list *jobs);

#endif

/* The lines of a .ninja_log, and which build each is of. */
#ifndef ANALYZER_READERS_REPORTS_NINJA_LOG_H
#define ANALYZER_READERS_REPORTS_NINJA_LOG_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct job {
    int64_t start; /* from the start of its build */
    int64_t end;
    int64_t mtime; /* in nanoseconds since 1970 */
    uint64_t hash;
    char *output;
    size_t place; /* in the log and, once sorted, among the jobs */
    size_t lane;
    bool may_date_start; /* from version 6 on, the mtime is mostly of the command's start */

    /* Set by log_number_builds(). */
    uint32_t output_id;
    bool is_undated;
    bool repeats_output;   /* of an earlier line */
    bool may_not_be_first; /* it begins a build only because it repeats one */
    int64_t earliest;      /* that its build may have begun, in nanoseconds since 1970 */
    int64_t build;         /* from 1, the oldest */
};

typedef ARRAY(struct job) job_list;

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* ninja counts in ticks of 100 ns on Windows, and counted in seconds before version 1.9. */
int64_t log_mtime_in_nanoseconds(int64_t mtime);

/* The jobs are in the log's order. Returns the number of builds. */
int64_t log_number_builds(job_list *jobs);

/* After that: why the lines of a build may have been picked wrongly, or NULL. */
const char *log_doubt(const job_list *jobs, int64_t build);

#endif

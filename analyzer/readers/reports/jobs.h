/* Holds the lines of a log whose prefixes name jobs, and gives them back one job after another. */
#ifndef ANALYZER_READERS_REPORTS_JOBS_H
#define ANALYZER_READERS_REPORTS_JOBS_H

#include "analyzer/base/intern.h"
#include "analyzer/readers/reports/prefix.h"

struct job_line {
    uint64_t number;
    uint32_t offset; /* in `text` */
    uint32_t job;
};

/* A zeroed one is empty. */
struct jobs {
    struct intern_table labels;
    struct map reporting; /* the jobs that have printed a part of a report */
    uint32_t latest;      /* of those, the one with the latest line */
    bool are_mixed;
    ARRAY(char) text;
    ARRAY(struct job_line) lines;
    size_t next;
};

/* False when no more should be held. */
bool jobs_hold(struct jobs *jobs, const struct job_label *label, const char *line, uint64_t number,
               bool is_of_report);

/* Lines keep their order unless jobs with reports take turns. */
void jobs_unmix(struct jobs *jobs);

/* NULL after the last line, and `jobs` is then empty. */
char *jobs_next(struct jobs *jobs, uint64_t *number, bool *is_new_job);

void jobs_free(struct jobs *jobs);

#endif

#include "analyzer/readers/reports/jobs.h"

#include <string.h>

enum {
    MAX_HELD_BYTES = 64 << 20,
    BYTES_PER_LABEL = 64, /* about what a table spends on one */
};

bool jobs_hold(struct jobs *jobs, const struct job_label *label, const char *line, uint64_t number,
               bool is_of_report)
{
    const uint32_t job = intern(&jobs->labels, label->text, label->size);
    /* A label that is really a counter never comes back. */
    if (job != jobs->latest && map_get(&jobs->reporting, job) != 0) {
        jobs->are_mixed = true;
        jobs->latest = job;
    } else if (job != jobs->latest && is_of_report) {
        map_add(&jobs->reporting, job, 1);
        jobs->latest = job;
    }
    const size_t size = strlen(line) + 1;
    ARRAY_PUSH(&jobs->lines, (struct job_line){number, (uint32_t)jobs->text.count, job});
    ARRAY_RESERVE(&jobs->text, jobs->text.count + size);
    memcpy(jobs->text.items + jobs->text.count, line, size);
    jobs->text.count += size;
    return jobs->text.count + jobs->lines.count * sizeof(struct job_line) + jobs->labels.bytes +
               jobs->labels.texts.count * BYTES_PER_LABEL <
           MAX_HELD_BYTES;
}

static int by_job(const void *left, const void *right)
{
    const struct job_line *one = left;
    const struct job_line *other = right;
    if (one->job != other->job)
        return one->job < other->job ? -1 : 1;
    return (one->number > other->number) - (one->number < other->number);
}

void jobs_unmix(struct jobs *jobs)
{
    if (jobs->are_mixed)
        qsort(jobs->lines.items, jobs->lines.count, sizeof(struct job_line), by_job);
}

char *jobs_next(struct jobs *jobs, uint64_t *number, bool *is_new_job)
{
    if (jobs->next == jobs->lines.count) {
        jobs_free(jobs);
        return NULL;
    }
    const struct job_line *line = &jobs->lines.items[jobs->next++];
    *number = line->number;
    *is_new_job = jobs->are_mixed && jobs->next > 1 && line[-1].job != line->job;
    return jobs->text.items + line->offset;
}

void jobs_free(struct jobs *jobs)
{
    intern_free(&jobs->labels);
    map_free(&jobs->reporting);
    ARRAY_FREE(&jobs->text);
    ARRAY_FREE(&jobs->lines);
    *jobs = (struct jobs){0};
}

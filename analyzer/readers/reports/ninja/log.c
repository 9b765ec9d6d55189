#include "analyzer/readers/reports/ninja/log.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/readers/reports/scan.h"

#include <string.h>
#include <sys/param.h>

/* In place of a build's start, for the last. */
#define LAST_BUILD INT64_MAX

static bool is_dated(const struct job *job)
{
    const int64_t year_1973 = INT64_C(100000000) * NS_PER_SECOND;
    return !job->is_undated && job->mtime > year_1973;
}

/* The kernel's tick, or that of a file system that keeps whole seconds. */
static int64_t slack_of(const struct job *job)
{
    return job->mtime % NS_PER_SECOND != 0 ? 20 * NS_PER_MILLISECOND : NS_PER_SECOND;
}

/* The latest that its build may have begun. */
static int64_t latest_start(const struct job *job)
{
    return job->mtime - job->start;
}

static bool end_falls(const job_list *jobs, size_t index)
{
    return index > 0 && jobs->items[index].end < jobs->items[index - 1].end;
}

/* An output is written while its job runs, so its mtime bounds the start of its build. Returns the
 * latest lower bound, or -1 if mtimes are not nanoseconds since 1970, as on Windows. */
static int64_t last_build_start(const job_list *jobs)
{
    int64_t latest = -1;
    for (size_t index = 0; index < jobs->count; index++) {
        const struct job *job = &jobs->items[index];
        if (is_dated(job) && job->earliest > latest)
            latest = job->earliest;
    }
    return latest;
}

static bool wrote_since(const struct job *job, int64_t build_start)
{
    return build_start >= 0 && !job->is_undated && latest_start(job) + slack_of(job) >= build_start;
}

/* These jobs made no output, or left it as an earlier line has it, so no mtime dates them. */
static void mark_undated(job_list *jobs)
{
    struct intern_table outputs = {0};
    int64_t *mtimes = memory_zeroed(jobs->count + 1, sizeof *mtimes); /* by output */
    for (size_t index = 0; index < jobs->count; index++) {
        struct job *job = &jobs->items[index];
        const uint32_t id = intern(&outputs, job->output, strlen(job->output));
        job->is_undated = job->mtime == 0 || job->mtime == mtimes[id];
        mtimes[id] = job->mtime;
    }
    free(mtimes);
    intern_free(&outputs);
}

/* Within a build, ends never fall. But a new build need not show a fall, and compaction shuffles
 * the lines, so mtimes decide. Returns the last build's first line, or SIZE_MAX if shuffled. */
static size_t first_line_of_last_build(const job_list *jobs, int64_t build_start)
{
    size_t last_fall = 0;
    size_t first_writer = SIZE_MAX;
    size_t last_writer = 0;
    for (size_t index = 0; index < jobs->count; index++) {
        if (end_falls(jobs, index))
            last_fall = index;
        if (!wrote_since(&jobs->items[index], build_start))
            continue;
        first_writer = index < first_writer ? index : first_writer;
        last_writer = index;
    }
    /* A build may write nothing, as `ninja test` does. */
    if (first_writer == SIZE_MAX || (last_writer < last_fall && jobs->items[last_fall].is_undated))
        return last_fall;
    if (first_writer < last_fall)
        return SIZE_MAX;
    size_t first = first_writer;
    while (first > last_fall && jobs->items[first - 1].is_undated)
        first--;
    return first;
}

/* From version 6 on only `restat` rules have an output's time. A line that dates its start later
 * than the lines before it is either such a one, or the first of a new build. */
static bool opens_build(const job_list *jobs, size_t index, int64_t build_start,
                        int64_t first_start)
{
    const struct job *job = &jobs->items[index];
    const int64_t own_start = latest_start(job) - slack_of(job);
    if (!job->may_date_start || own_start <= build_start)
        return false;
    const bool wrote_at_its_end = llabs(job->earliest - build_start) < NS_PER_SECOND;
    const bool build_goes_on = index + 1 < jobs->count && !end_falls(jobs, index + 1) &&
                               is_dated(&job[1]) && latest_start(&job[1]) < own_start;
    return !wrote_at_its_end && !build_goes_on && job->start < first_start + NS_PER_SECOND;
}

static void bound_starts(job_list *jobs)
{
    int64_t build_start = INT64_MAX; /* the latest that the lines so far allow */
    int64_t first_start = INT64_MAX;
    for (size_t index = 0; index < jobs->count; index++) {
        struct job *job = &jobs->items[index];
        job->earliest = job->mtime - job->end;
        if (end_falls(jobs, index))
            build_start = first_start = INT64_MAX;
        if (!is_dated(job))
            continue;
        if (opens_build(jobs, index, build_start, first_start))
            job->earliest = latest_start(job);
        if (job->earliest - slack_of(job) > build_start)
            build_start = first_start = INT64_MAX;
        build_start = MIN(build_start, latest_start(job));
        first_start = MIN(first_start, job->start);
    }
}

/* Until they are numbered, builds go by their starts. */
static void mark_last_build(job_list *jobs)
{
    const int64_t build_start = last_build_start(jobs);
    const size_t first = first_line_of_last_build(jobs, build_start);
    for (size_t index = 0; index < jobs->count; index++) {
        struct job *job = &jobs->items[index];
        if (first == SIZE_MAX ? wrote_since(job, build_start) : index >= first)
            job->build = LAST_BUILD;
    }
}

static int compare_earliest(const void *left, const void *right)
{
    return ORDER(((const struct job *)left)->earliest, ((const struct job *)right)->earliest);
}

static int compare_builds(const void *left, const void *right)
{
    return ORDER(((const struct job *)left)->build, ((const struct job *)right)->build);
}

static int compare_places(const void *left, const void *right)
{
    return ORDER(((const struct job *)left)->place, ((const struct job *)right)->place);
}

/* Newest first: each line joins the oldest build so far if its mtime allows, or else begins one. */
static void mark_dated_builds(job_list *jobs)
{
    qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_earliest);
    int64_t start = -1;
    for (size_t index = jobs->count; index-- > 0;) {
        struct job *job = &jobs->items[index];
        if (job->build == LAST_BUILD || !is_dated(job))
            continue;
        if (!wrote_since(job, start))
            start = MAX(job->earliest, 1);
        job->build = start;
    }
    qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_places);
}

/* A line without a date goes with the next or else with the last, unless the ends fall between. */
static void mark_undated_builds(job_list *jobs)
{
    for (size_t index = jobs->count; index-- > 1;)
        if (jobs->items[index - 1].build == 0 && !end_falls(jobs, index) &&
            jobs->items[index].build != LAST_BUILD)
            jobs->items[index - 1].build = jobs->items[index].build;
    int64_t build = 1;
    for (size_t index = 0; index < jobs->count; index++) {
        struct job *job = &jobs->items[index];
        if (job->build == 0)
            job->build = build + end_falls(jobs, index);
        if (job->build != LAST_BUILD)
            build = job->build;
    }
}

int64_t log_number_builds(job_list *jobs)
{
    if (jobs->count == 0)
        return 0;
    mark_undated(jobs);
    bound_starts(jobs);
    mark_last_build(jobs);
    mark_dated_builds(jobs);
    mark_undated_builds(jobs);
    qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_builds);
    int64_t count = 0;
    int64_t start = 0;
    for (size_t index = 0; index < jobs->count; index++) {
        count += jobs->items[index].build != start;
        start = jobs->items[index].build;
        jobs->items[index].build = count;
    }
    qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_places);
    return count;
}

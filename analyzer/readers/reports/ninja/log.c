#include "analyzer/readers/reports/ninja/log.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/readers/reports/scan.h"

#include <string.h>
#include <sys/param.h>

/* In place of a build's start, for the last. */
#define LAST_BUILD INT64_MAX

/* How long a command commonly runs on once it has written its output. */
#define WRITE_TO_END (100 * NS_PER_MILLISECOND)

int64_t log_mtime_in_nanoseconds(int64_t mtime)
{
    /* The three units are far apart for any date from 2004 to 2064. */
    const int64_t least = 100000000;
    const int64_t most = 20 * least;
    const int64_t ns_per_windows_tick = 100;
    const int64_t windows_ticks = NS_PER_SECOND / ns_per_windows_tick;
    const int64_t windows_epoch = INT64_C(978296800) * NS_PER_SECOND; /* ninja's, not FILETIME's */
    if (mtime > least && mtime < most)
        return mtime * NS_PER_SECOND;
    if (mtime > least * windows_ticks && mtime < most * windows_ticks)
        return mtime * ns_per_windows_tick + windows_epoch;
    return mtime;
}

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
 * latest lower bound, or -1 if no line has a date. */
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
        job->output_id = id;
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

/* `ninja -t restat` gives every line its output's time. The last build's jobs then agree on when
 * it began, if each wrote as it ended. Returns that time, or -1 if no two commands agree. */
static int64_t start_by_outputs(const job_list *jobs)
{
    const struct job *latest = NULL;
    for (size_t index = 0; index < jobs->count; index++) {
        const struct job *job = &jobs->items[index];
        if (is_dated(job) && (latest == NULL || job->earliest > latest->earliest))
            latest = job;
    }
    for (size_t index = 0; latest != NULL && index < jobs->count; index++) {
        const struct job *job = &jobs->items[index];
        if (is_dated(job) && job->hash != latest->hash &&
            latest->earliest - job->earliest < WRITE_TO_END &&
            llabs(latest_start(job) - latest_start(latest)) > slack_of(job))
            return latest->earliest;
    }
    return -1;
}

static void bound_starts(job_list *jobs)
{
    for (size_t index = 0; index < jobs->count; index++)
        jobs->items[index].earliest = jobs->items[index].mtime - jobs->items[index].end;
    const int64_t agreed_start = start_by_outputs(jobs);
    int64_t build_start = INT64_MAX; /* the latest that the lines so far allow */
    int64_t first_start = INT64_MAX;
    for (size_t index = 0; index < jobs->count; index++) {
        struct job *job = &jobs->items[index];
        if (end_falls(jobs, index))
            build_start = first_start = INT64_MAX;
        if (!is_dated(job))
            continue;
        const bool agrees = agreed_start >= 0 && agreed_start - job->earliest < WRITE_TO_END;
        if (!agrees && opens_build(jobs, index, build_start, first_start))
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

/* Replaces each `build` by its rank, and returns the highest. */
static int64_t rank_builds(job_list *jobs)
{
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

/* A build makes an output once, so making it again begins another, whatever the times say. */
static void split_at_repeats(job_list *jobs)
{
    int64_t *splits = memory_zeroed(jobs->count + 1, sizeof *splits); /* by build */
    size_t *makers = memory_zeroed(jobs->count + 1, sizeof *makers);  /* by output; plus one */
    for (size_t index = 0; index < jobs->count; index++) {
        struct job *job = &jobs->items[index];
        const size_t maker = makers[job->output_id];
        int64_t *split = &splits[job->build];
        job->build = job->build * (int64_t)jobs->count + *split;
        if (maker != 0 && jobs->items[maker - 1].build == job->build &&
            jobs->items[maker - 1].end != job->end) {
            job->build++;
            ++*split;
            job->may_not_be_first = maker != index;
        }
        job->repeats_output = maker != 0;
        makers[job->output_id] = index + 1;
    }
    free(makers);
    free(splits);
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
    rank_builds(jobs);
    split_at_repeats(jobs);
    return rank_builds(jobs);
}

const char *log_doubt(const job_list *jobs, int64_t build)
{
    bool is_shuffled = false;
    bool has_repeats = false; /* which rewriting takes out */
    bool has_dates = false;
    bool has_others = false;
    bool is_build_dated = false;
    bool has_old_output = false;
    int64_t start = -1; /* the earliest that the build's lines so far allow */
    for (size_t index = 0; index < jobs->count; index++) {
        const struct job *job = &jobs->items[index];
        const int64_t before = index > 0 ? job[-1].build : 0;
        const bool is_out_of_order =
            job->build < before || (job->build == before && end_falls(jobs, index));
        if (is_out_of_order && (job->build == build || before == build))
            return "ninja has rewritten the log, so only the outputs' times tell its builds apart";
        if (job->build == build && job->may_not_be_first)
            return "the log does not show where this build begins";
        is_shuffled |= is_out_of_order;
        has_repeats |= job->repeats_output;
        has_dates |= is_dated(job);
        has_others |= job->build != build;
        if (job->build != build || !is_dated(job))
            continue;
        has_old_output |= is_build_dated && !wrote_since(job, start);
        is_build_dated = true;
        start = MAX(start, job->earliest);
    }
    if (has_others && has_old_output && !has_repeats)
        return "ninja may have rewritten the log, since some outputs are older than their build";
    return has_others && !is_build_dated && !has_repeats && (is_shuffled || !has_dates)
               ? "ninja may have rewritten the log, and these outputs have no times to tell its "
                 "builds apart"
               : NULL;
}

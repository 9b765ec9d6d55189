/* .ninja_log: a line for each output of each job, from every build since it was last compacted. */
#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/readers/reports/fields.h"
#include "analyzer/readers/reports/reader.h"

#include <string.h>

struct job {
    int64_t start; /* from the start of its build */
    int64_t end;
    int64_t mtime;
    uint64_t hash;
    char *output;
    size_t place; /* in the log and, once sorted, among the jobs */
    size_t lane;
    bool is_undated;
};

typedef ARRAY(struct job) job_list;

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static bool is_sign(const char *line)
{
    return scan_text(&line, "# ninja log v") && is_digit(*line);
}

static bool parse_milliseconds(const char *field, int64_t *time)
{
    if (!field_integer(field, time) || *time > MAX_AMOUNT / NS_PER_MILLISECOND)
        return false;
    *time *= NS_PER_MILLISECOND;
    return true;
}

static void add_job(struct text_input *input, const field_list *fields, job_list *jobs)
{
    struct job job = {.place = jobs->count};
    char *hash_end = NULL;
    if (fields->count == 5)
        job.hash = strtoull(fields->items[4], &hash_end, 16);
    if (hash_end == NULL || *hash_end != '\0' ||
        !parse_milliseconds(fields->items[0], &job.start) ||
        !parse_milliseconds(fields->items[1], &job.end) ||
        !field_integer(fields->items[2], &job.mtime) || job.end < job.start) {
        text_fault(input, TEXT_BAD_ROW,
                   "expected start, end and mtime in digits, an output and a hash, between tabs");
        return;
    }
    job.output = memory_format("%s", fields->items[3]);
    ARRAY_PUSH(jobs, job);
}

/* An output is written while its job runs, so its mtime bounds the start of its build. Returns the
 * latest lower bound, or -1 if mtimes are not nanoseconds since 1970, as on Windows. */
static int64_t last_build_start(const job_list *jobs)
{
    const int64_t year_1973 = INT64_C(100000000) * NS_PER_SECOND;
    int64_t latest = -1;
    for (size_t index = 0; index < jobs->count; index++) {
        const struct job *job = &jobs->items[index];
        if (!job->is_undated && job->mtime > year_1973 && job->mtime - job->end > latest)
            latest = job->mtime - job->end;
    }
    return latest;
}

static bool wrote_since(const struct job *job, int64_t build_start)
{
    /* The kernel's tick, or that of a file system that keeps whole seconds. */
    const int64_t slack = job->mtime % NS_PER_SECOND != 0 ? 20 * NS_PER_MILLISECOND : NS_PER_SECOND;
    return build_start >= 0 && !job->is_undated && job->mtime - job->start + slack >= build_start;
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
        if (index > 0 && jobs->items[index].end < jobs->items[index - 1].end)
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

static void keep_last_build(job_list *jobs)
{
    mark_undated(jobs);
    const int64_t build_start = last_build_start(jobs);
    const size_t first = first_line_of_last_build(jobs, build_start);
    size_t kept = 0;
    for (size_t index = 0; index < jobs->count; index++) {
        const struct job job = jobs->items[index];
        if (first == SIZE_MAX ? wrote_since(&job, build_start) : index >= first)
            jobs->items[kept++] = job;
        else
            free(job.output);
    }
    jobs->count = kept;
}

static int compare_commands(const struct job *a, const struct job *b)
{
    if (a->start != b->start)
        return ORDER(a->start, b->start);
    return a->end != b->end ? ORDER(a->end, b->end) : ORDER(a->hash, b->hash);
}

static int compare_starts(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;
    const int order = compare_commands(a, b);
    return order != 0 ? order : ORDER(a->place, b->place);
}

static int compare_ends(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;
    return a->end != b->end ? ORDER(a->end, b->end) : ORDER(a->place, b->place);
}

/* The first line of each command, in the order of their ends. The jobs are in that of starts. */
static job_list commands_by_end(job_list *jobs)
{
    job_list commands = {0};
    for (size_t index = 0; index < jobs->count; index++) {
        jobs->items[index].place = index;
        if (index == 0 || compare_commands(&jobs->items[index - 1], &jobs->items[index]) != 0)
            ARRAY_PUSH(&commands, jobs->items[index]);
    }
    if (commands.count > 0)
        qsort(commands.items, commands.count, sizeof *commands.items, compare_ends);
    return commands;
}

/* Returns the number of its lines. */
static size_t feed_command(struct text_input *input, struct sink_track *lane, const struct job *job,
                           size_t most)
{
    sink_begin(lane, &(struct sink_span){.ts = job->start, .name = text_name(input, job->output)});
    size_t count = 0;
    for (; count < most && compare_commands(job, &job[count]) == 0; count++) {
        char key[48];
        snprintf(key, sizeof key, "args.outputs[%zu]", count);
        const struct sink_arg arg = {.key = text_name(input, key),
                                     .flat_key = text_name(input, "args.outputs"),
                                     .type = SINK_ARG_STRING,
                                     .text = job[count].output,
                                     .text_size = strlen(job[count].output)};
        sink_args(lane, &arg, 1);
    }
    sink_end(lane, job->end, 0);
    return count;
}

static void feed_lanes(struct text_input *input, job_list *jobs)
{
    qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_starts);
    job_list ends = commands_by_end(jobs);
    const struct sink_foreign_process process = {.pid = SINK_UNKNOWN,
                                                 .end_ts = ARRAY_LAST(&ends)->end,
                                                 .start_wall_time = SINK_UNKNOWN,
                                                 .name = "ninja"};
    const uint32_t upid = sink_foreign_process(input->sink, &process);
    ARRAY(struct sink_track *) lanes = {0};
    ARRAY(size_t) idle = {0};
    ARRAY_RESERVE(&lanes, 1);
    for (size_t index = 0, ended = 0; index < jobs->count;) {
        struct job *job = &jobs->items[index];
        for (; ends.items[ended].end <= job->start && ends.items[ended].place < index; ended++)
            ARRAY_PUSH(&idle, jobs->items[ends.items[ended].place].lane);
        job->lane = idle.count > 0 ? idle.items[--idle.count] : lanes.count;
        if (job->lane == lanes.count) {
            char name[32];
            snprintf(name, sizeof name, "lane %zu", lanes.count + 1);
            ARRAY_PUSH(&lanes, sink_lane_begin(input->sink, upid, name));
        }
        index += feed_command(input, lanes.items[job->lane], job, jobs->count - index);
    }
    for (size_t lane = lanes.count; lane-- > 0;)
        sink_track_end(lanes.items[lane], process.end_ts);
    ARRAY_FREE(&idle);
    ARRAY_FREE(&lanes);
    ARRAY_FREE(&ends);
}

static void parse(struct text_input *input)
{
    job_list jobs = {0};
    field_list fields = {0};
    for (char *line; (line = lines_next(input->lines)) != NULL;) {
        fields_split(line, '\t', &fields);
        if (fields.count > 0 && is_digit(*fields.items[0]))
            add_job(input, &fields, &jobs);
    }
    ARRAY_FREE(&fields);
    const size_t all = jobs.count;
    keep_last_build(&jobs);
    if (jobs.count < all) {
        char *message =
            memory_format("only the last build is read: %zu of %zu lines", jobs.count, all);
        sink_diagnostic(input->sink, "earlier_builds", all - jobs.count, message);
        free(message);
    }
    if (jobs.count > 0)
        feed_lanes(input, &jobs);
    for (size_t index = 0; index < jobs.count; index++)
        free(jobs.items[index].output);
    ARRAY_FREE(&jobs);
}

TEXT_FORMAT(ninja, "ninja", "wall", is_sign, parse);

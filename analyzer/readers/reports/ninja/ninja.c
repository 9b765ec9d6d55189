/* .ninja_log: a line for each output of each job, from every build since it was last compacted. */
#include "analyzer/base/memory.h"
#include "analyzer/base/text/path.h"
#include "analyzer/readers/reports/fields.h"
#include "analyzer/readers/reports/ninja/graph.h"
#include "analyzer/readers/reports/ninja/log.h"
#include "analyzer/readers/reports/reader.h"

#include <string.h>
#include <unistd.h>

struct request {
    const char *path;
    int64_t build; /* 0 for the last */
};

static const char *own_text(const char *line)
{
    return scan_find(line, "# ninja log", '#');
}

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

static void add_job(struct text_input *input, const field_list *fields, int64_t version,
                    job_list *jobs)
{
    struct job job = {.place = jobs->count, .may_date_start = version >= 6};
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
    job.mtime = log_mtime_in_nanoseconds(job.mtime);
    job.output = memory_format("%s", fields->items[3]);
    ARRAY_PUSH(jobs, job);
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

/* Only a log in its own place has a graph at hand. */
static bool follow_graph(struct text_input *input, chain_jobs *chain)
{
    const char *path = ((const struct request *)input->context)->path;
    char *directory = memory_copy_text(path, (size_t)(path_base(path) - path));
    char *manifest = memory_format("%sbuild.ninja", directory);
    const bool is_at_hand =
        strcmp(path_base(path), ".ninja_log") == 0 && access(manifest, F_OK) == 0;
    struct graph graph = {0};
    struct error error;
    const bool followed = is_at_hand && graph_read(&graph, directory, &error) &&
                          graph_keep_longest_chain(&graph, chain, &error);
    if (is_at_hand && !followed) {
        char *message =
            memory_format("the critical path is inferred from the times: %s", error.message);
        sink_diagnostic(input->sink, "unusable_graph", 1, message);
        free(message);
    }
    graph_free(&graph);
    free(manifest);
    free(directory);
    return followed;
}

static void feed_critical_path(struct text_input *input, const job_list *commands, uint32_t upid)
{
    chain_jobs chain = {0};
    for (size_t index = 0; index < commands->count; index++) {
        const struct job *job = &commands->items[index];
        ARRAY_PUSH(&chain, (struct chain_job){job->start, job->end, job->output, upid});
    }
    const bool is_inferred = !follow_graph(input, &chain);
    if (is_inferred)
        chain_infer(&chain);
    sink_critical_path(input->sink, &chain, is_inferred);
    ARRAY_FREE(&chain);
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
    feed_critical_path(input, &ends, upid);
    ARRAY_FREE(&idle);
    ARRAY_FREE(&lanes);
    ARRAY_FREE(&ends);
}

/* In the order of the log. */
static job_list read_jobs(struct text_input *input)
{
    job_list jobs = {0};
    field_list fields = {0};
    int64_t version = 0;
    for (char *line; (line = lines_next(input->lines)) != NULL;) {
        const char *at = line;
        if (scan_text(&at, "# ninja log v"))
            scan_integer(&at, &version);
        fields_split(line, '\t', &fields);
        if (fields.count > 0 && is_digit(*fields.items[0]))
            add_job(input, &fields, version, &jobs);
    }
    ARRAY_FREE(&fields);
    return jobs;
}

/* With 0, none. */
static void keep_build(job_list *jobs, int64_t build)
{
    size_t kept = 0;
    for (size_t index = 0; index < jobs->count; index++) {
        if (jobs->items[index].build == build)
            jobs->items[kept++] = jobs->items[index];
        else
            free(jobs->items[index].output);
    }
    jobs->count = kept;
}

static void parse(struct text_input *input)
{
    const struct request *request = input->context;
    job_list jobs = read_jobs(input);
    const size_t all = jobs.count;
    const int64_t builds = log_number_builds(&jobs);
    const int64_t build = request->build != 0 ? request->build : builds;
    const char *doubt = log_doubt(&jobs, build);
    if (doubt != NULL) {
        char *message = memory_format("%s; jobs may be missing, or be of another build", doubt);
        sink_diagnostic(input->sink, "uncertain_build", 1, message);
        free(message);
    }
    keep_build(&jobs, build);
    if (request->build == 0 && jobs.count < all) {
        char *message = memory_format("only the last build is read: %zu of %zu lines; it is run "
                                      "%jd, and --run NUMBER picks an earlier one",
                                      jobs.count, all, (intmax_t)builds);
        sink_diagnostic(input->sink, "earlier_builds", all - jobs.count, message);
        free(message);
    }
    if (jobs.count > 0)
        feed_lanes(input, &jobs);
    keep_build(&jobs, 0);
    ARRAY_FREE(&jobs);
}

static bool probe_log(const char *path, struct input_probe *probe, struct error *error)
{
    return text_probe(path, "wall", probe, error);
}

static int64_t count_builds(const char *path)
{
    struct error error;
    struct text_input input = {.lines = lines_open(path, NULL, &error)};
    if (input.lines == NULL)
        return 0;
    job_list jobs = read_jobs(&input);
    const int64_t count = log_number_builds(&jobs);
    keep_build(&jobs, 0);
    ARRAY_FREE(&jobs);
    free(input.faults[TEXT_BAD_ROW].first);
    lines_close(input.lines, &error);
    return count;
}

static bool read_build(const char *path, int64_t build, struct sink *sink,
                       const struct read_progress *progress, struct error *error)
{
    struct request request = {path, build};
    struct text_input input = {.sink = sink, .program = "ninja", .context = &request};
    return text_read(&input, path, parse, progress, error);
}

static bool read_last_build(const char *path, struct sink *sink, struct symbols *symbols,
                            const struct read_progress *progress, struct error *error)
{
    (void)symbols;
    return read_build(path, 0, sink, progress, error);
}

const struct input_format ninja_format = {
    .name = "ninja",
    .is_sign_line = is_sign,
    .own_text = own_text,
    .probe = probe_log,
    .read = read_last_build,
    .count_runs = count_builds,
    .read_run = read_build,
};

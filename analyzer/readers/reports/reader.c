#include "analyzer/readers/reports/reader.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

bool text_probe(const char *path, const char *clock, struct input_probe *probe, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    *probe = (struct input_probe){.bytes = (uint64_t)status.st_size, .clock = clock};
    return true;
}

static void report(struct sink *sink, const char *kind, uint64_t count, const char *first)
{
    char *message = count == 1 ? memory_format("%s", first)
                               : memory_format("%s (and %" PRIu64 " more)", first, count - 1);
    sink_diagnostic(sink, kind, count, message);
    free(message);
}

static void report_faults(struct text_input *input)
{
    static const char *const kinds[TEXT_FAULTS] = {"bad_row", "cut_report", "mixed_reports"};
    for (size_t fault = 0; fault < TEXT_FAULTS; fault++) {
        if (input->faults[fault].count > 0)
            report(input->sink, kinds[fault], input->faults[fault].count,
                   input->faults[fault].first);
        free(input->faults[fault].first);
    }
    const struct line_counts *counts = lines_counts(input->lines);
    if (counts->too_long == 0)
        return;
    char *first = memory_format("line %" PRIu64 ": not read: longer than %zu bytes",
                                counts->first_too_long, counts->max_size);
    report(input->sink, "long_line", counts->too_long, first);
    free(first);
}

bool text_read(struct text_input *input, const char *path, void (*parse)(struct text_input *input),
               const struct read_progress *progress, struct error *error)
{
    input->lines = lines_open(path, progress, error);
    if (input->lines == NULL)
        return false;
    if (input->format != NULL)
        lines_follow_format(input->lines, input->format);
    parse(input);
    text_run_end(input);
    report_faults(input);
    return lines_close(input->lines, error);
}

void text_fault(struct text_input *input, enum text_fault fault, const char *cause)
{
    text_fault_at(input, lines_counts(input->lines)->number, fault, cause);
}

void text_fault_at(struct text_input *input, uint64_t line, enum text_fault fault,
                   const char *cause)
{
    static const char *const before[TEXT_FAULTS] = {"row left out: ", "", ""};
    static const char *const after[TEXT_FAULTS] = {
        "", "", "; parallel jobs may be mixed, which make -O prevents"};
    if (input->faults[fault].count++ == 0)
        input->faults[fault].first =
            memory_format("line %" PRIu64 ": %s%s%s", line, before[fault], cause, after[fault]);
}

uint32_t text_name(struct text_input *input, const char *name)
{
    return sink_name(input->sink, name, strlen(name));
}

struct sink_track *text_thread(struct text_input *input)
{
    if (input->thread != NULL)
        return input->thread;
    input->thread = sink_untimed_thread_begin(input->sink, input->program);
    char *target = lines_take_target(input->lines);
    if (target != NULL)
        sink_process_target(input->sink, sink_track_upid(input->thread), target);
    /* Under make -j, steps are announced as they start, and report in any order. */
    if (target == NULL && input->has_named_run)
        text_fault(input, TEXT_MIXED_REPORTS,
                   "this report follows no step, so others may be named after the wrong file");
    input->has_named_run = target != NULL && lines_counts(input->lines)->untaken_targets > 0;
    free(target);
    return input->thread;
}

void text_run_end(struct text_input *input)
{
    if (input->thread != NULL)
        sink_thread_end(input->thread, SINK_UNKNOWN, false);
    input->thread = NULL;
}

void text_run_cost(struct text_input *input, const struct profile_cost *cost)
{
    sink_process_cost(input->sink, sink_track_upid(text_thread(input)), cost);
}

void text_pass_begin(struct text_input *input, struct sink_track *track, const char *name,
                     const char *detail)
{
    const struct sink_span span = {.ts = SINK_UNKNOWN,
                                   .name = text_name(input, name),
                                   .detail = detail,
                                   .detail_size = detail != NULL ? strlen(detail) : 0};
    sink_pass_begin(track, span, (struct sink_pass){0});
}

void text_pass_end(struct sink_track *track, const struct profile_cost *cost)
{
    sink_cost(track, cost);
    sink_total_end(track, &(struct sink_total){.dur = cost->of[PROFILE_TIME],
                                               .self_dur = -1,
                                               .alloc_bytes = cost->of[PROFILE_ALLOC],
                                               .self_alloc_bytes = -1});
}

void text_number_arg(struct text_input *input, struct sink_track *track, const char *key,
                     int64_t value)
{
    char *path = memory_format("args.%s", key);
    const uint32_t name = text_name(input, path);
    free(path);
    const struct sink_arg arg = {
        .key = name, .flat_key = name, .type = SINK_ARG_INT, .integer = value};
    sink_args(track, &arg, 1);
}

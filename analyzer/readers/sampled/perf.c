/* The text of `perf script`. It is read twice: first for its events and processes, since one event
 * must be chosen and a process is named by its last sample, and then for the stacks. */
#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/readers/sampled/perf_samples.h"
#include "analyzer/readers/sampled/reader.h"

#include <inttypes.h>

enum {
    MAX_EVENTS_NAMED = 8
};

/* A process or a thread. */
struct task {
    int64_t id;
    uint32_t name;
    bool is_named_by_main;
    struct sink_period period;
    uint32_t upid;            /* of a process, once the sink has it */
    struct sink_track *track; /* likewise of a thread */
};

struct tasks {
    struct intern_table keys;
    ARRAY(struct task) list;
};

struct perf {
    struct symbols *symbols;
    struct intern_table commands;
    struct intern_table events;
    ARRAY(uint64_t) event_samples;
    uint32_t event; /* the one that is read */
    bool event_is_clock;
    struct tasks processes;
    struct tasks threads;
};

static void vote(char *line, struct line_votes *votes)
{
    const enum perf_line kind = perf_line_kind(line);
    struct perf_frame frame;
    if (kind == PERF_HEADING) {
        const struct perf_heading heading = perf_heading_parse(line);
        votes->has_sign |= heading.tid != SINK_UNKNOWN && *heading.event != '\0' &&
                           (heading.ts != SINK_UNKNOWN || perf_frame_parse(heading.rest, &frame));
    } else if (kind == PERF_FRAME) {
        /* perf pads an address to 16 columns. */
        const char *address = after_blanks(line);
        const bool is_padded = *line == '\t' && address + strcspn(address, " ") == line + 17;
        votes->has_sign |= is_padded || (perf_frame_parse(line, &frame) &&
                                         (*frame.module == '/' || *frame.module == '['));
    }
    votes->fitting += kind == PERF_HEADING || kind == PERF_FRAME;
    votes->others += kind == PERF_OTHER || (kind == PERF_SOURCE && !votes->has_sign);
}

static bool recognizes(const char *path, const struct file_head *head)
{
    return sampled_lines_fit(path, head, vote);
}

static uint32_t id_of(struct intern_table *table, const char *text)
{
    return intern(table, text, strlen(text));
}

static struct task *task_of(struct tasks *tasks, int64_t owner, int64_t id)
{
    const int64_t key[] = {owner, id};
    const uint32_t number = intern(&tasks->keys, (const char *)key, sizeof key);
    if (number > tasks->list.count)
        ARRAY_PUSH(&tasks->list, (struct task){.period = SINK_NO_PERIOD, .id = id});
    return &tasks->list.items[number - 1];
}

struct place {
    struct task *process;
    struct task *thread;
    uint32_t command;
};

/* Without pids, the threads of one name stand for a process. */
static struct place place_of(struct perf *perf, const struct perf_heading *heading)
{
    const uint32_t command = id_of(&perf->commands, heading->command);
    struct task *process =
        task_of(&perf->processes, heading->pid == SINK_UNKNOWN ? command : 0, heading->pid);
    return (struct place){
        process, task_of(&perf->threads, process - perf->processes.list.items, heading->tid),
        command};
}

/* These count nanoseconds. */
static bool is_clock(const char *event)
{
    return starts_with(event, "cpu-clock") || starts_with(event, "task-clock");
}

static void survey_sample(struct text_input *input, const struct perf_sample *sample)
{
    struct perf *perf = input->context;
    const struct perf_heading *heading = &sample->heading;
    const uint32_t event = id_of(&perf->events, heading->event);
    if (event > perf->event_samples.count)
        ARRAY_PUSH(&perf->event_samples, 0);
    perf->event_samples.items[event - 1]++;
    if (starts_with(heading->event, "PERF_RECORD_"))
        return;
    if (perf->event == 0 || (!perf->event_is_clock && is_clock(heading->event))) {
        perf->event = event;
        perf->event_is_clock = is_clock(heading->event);
    }
    const struct place place = place_of(perf, heading);
    const struct sink_period moment = {heading->ts, heading->ts};
    sink_period_extend(&place.process->period, moment);
    sink_period_extend(&place.thread->period, moment);
    place.thread->name = place.command;
    if (heading->tid == heading->pid || !place.process->is_named_by_main)
        place.process->name = place.command;
    place.process->is_named_by_main |= heading->tid == heading->pid;
}

static const char *name_of(const struct perf *perf, const struct task *task)
{
    const char *name = task->name != 0 ? intern_text(&perf->commands, task->name) : "";
    return *name != '\0' ? name : NULL;
}

static struct sink_track *track_of(struct perf *perf, struct sink *sink, struct place place)
{
    struct task *process = place.process;
    struct task *thread = place.thread;
    if (process->upid == 0) {
        process->upid = sink_foreign_process(
            sink,
            &(struct sink_foreign_process){process->id, process->period.start, process->period.end,
                                           SINK_UNKNOWN, name_of(perf, process)});
        if (*intern_text(&perf->events, perf->event) != '\0')
            sink_label(sink, process->upid, "event", intern_text(&perf->events, perf->event));
    }
    if (thread->track == NULL)
        thread->track = sink_thread_begin(
            sink, &(struct sink_thread){process->upid, thread->id, thread->period.start,
                                        name_of(perf, thread), thread->id == process->id});
    return thread->track;
}

static void feed_sample(struct text_input *input, const struct perf_sample *sample)
{
    struct perf *perf = input->context;
    const struct perf_heading *heading = &sample->heading;
    if (id_of(&perf->events, heading->event) != perf->event)
        return;
    struct sink_weight weight = {.dur = SINK_UNKNOWN, .samples = 1};
    if (heading->period >= 0)
        *(perf->event_is_clock ? &weight.dur : &weight.samples) = heading->period;
    for (size_t index = sample->calls.count; index-- > 0;) {
        const struct perf_call *call = &sample->calls.items[index];
        const char *texts = sample->texts.items;
        weight.stack =
            sampled_call(input->sink, perf->symbols, weight.stack, texts + call->function,
                         call->line != 0 ? texts + call->file : NULL, call->line);
    }
    sink_sample(track_of(perf, input->sink, place_of(perf, heading)), heading->ts, &weight, 0);
}

static void feed(struct text_input *input)
{
    struct perf *perf = input->context;
    for (size_t index = 0; index < perf->processes.list.count; index++)
        sink_input_period(input->sink, perf->processes.list.items[index].period);
    perf_samples_read(input, true, feed_sample);
    for (size_t index = 0; index < perf->threads.list.count; index++) {
        const struct task *thread = &perf->threads.list.items[index];
        if (thread->track != NULL)
            sink_thread_end(thread->track, thread->period.end, false);
    }
}

static bool report_no_progress(void *context, uint64_t bytes_read)
{
    (void)bytes_read;
    const struct read_progress *progress = context;
    return progress->report(progress->context, 0);
}

/* Whatever is wrong with the file, the second reading reports. */
static void survey(struct perf *perf, const char *path, struct read_progress outer)
{
    const struct read_progress progress = {report_no_progress, &outer};
    struct error error;
    struct text_input input = {.context = perf, .lines = lines_open(path, &progress, &error)};
    if (input.lines == NULL)
        return;
    perf_samples_read(&input, false, survey_sample);
    free(input.faults[TEXT_BAD_ROW].first);
    lines_close(input.lines, &error);
}

static const char *event_name(const struct perf *perf, uint32_t event)
{
    const char *name = intern_text(&perf->events, event);
    return *name != '\0' ? name : "an unnamed event";
}

static void report_other_events(const struct perf *perf, struct sink *sink)
{
    if (perf->event == 0 || perf->event_samples.count == 1)
        return;
    char *message =
        memory_format("events do not add up: read %" PRIu64 " samples of %s, and left out",
                      perf->event_samples.items[perf->event - 1], event_name(perf, perf->event));
    uint64_t left_out = 0;
    for (uint32_t event = 1; event <= perf->event_samples.count; event++) {
        const uint64_t count = event != perf->event ? perf->event_samples.items[event - 1] : 0;
        if (count > 0 && event <= MAX_EVENTS_NAMED) {
            char *longer = memory_format("%s%s %" PRIu64 " of %s", message, left_out > 0 ? "," : "",
                                         count, event_name(perf, event));
            free(message);
            message = longer;
        }
        left_out += count;
    }
    char *whole =
        memory_format("%s%s; perf script --per-event-dump writes a file for each", message,
                      perf->event_samples.count > MAX_EVENTS_NAMED ? " and more" : "");
    sink_diagnostic(sink, "other_events", left_out, whole);
    free(whole);
    free(message);
}

static bool read_file(const char *path, struct sink *sink, struct symbols *symbols,
                      const struct read_progress *progress, struct error *error)
{
    struct perf perf = {.symbols = symbols};
    survey(&perf, path, *progress);
    struct text_input input = {.sink = sink, .context = &perf};
    const bool is_whole = text_read(&input, path, feed, progress, error);
    report_other_events(&perf, sink);
    intern_free(&perf.commands);
    intern_free(&perf.events);
    intern_free(&perf.processes.keys);
    intern_free(&perf.threads.keys);
    ARRAY_FREE(&perf.event_samples);
    ARRAY_FREE(&perf.processes.list);
    ARRAY_FREE(&perf.threads.list);
    return is_whole;
}

const struct input_format perf_format = {
    .name = "perf", .recognizes = recognizes, .probe = sampled_probe, .read = read_file};

#include "analyzer/cli/commands.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/tables/output.h"
#include "analyzer/query/crash.h"
#include "format/read/reader.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

static const char *const columns[] = {"ts",   "pid",     "tid",    "depth", "event", "name",
                                      "size", "address", "values", "flags", "detail"};

/* What the reader does not repeat in each event. */
struct dump_thread {
    int64_t tid;
    ARRAY(uint32_t) open_names;
};

struct dump {
    struct table *table;
    struct trace_reader *reader;
    ARRAY(struct dump_thread) threads;
    size_t tunings_printed;
    size_t snapshots_printed;
};

static void put_event_word(struct table *table, const struct trace_event *event)
{
    static const char *const words[] = {
        [TRACE_THREAD_START] = "thread_start",
        [TRACE_THREAD_END] = "thread_end",
        [TRACE_BEGIN] = "begin",
        [TRACE_END] = "end",
        [TRACE_ALLOC] = "alloc",
        [TRACE_FREE] = "free",
    };
    static const char *const record_words[RECORD_EVENT_KINDS] = {
        [RECORD_MARK] = "mark",
        [RECORD_GAP] = "gap",
        [RECORD_HAS_TASKS] = "has_tasks",
        [RECORD_GC] = "gc",
        [RECORD_SUM] = "sum",
        [RECORD_PEAK] = "peak",
        [RECORD_LEVEL] = "level",
        [RECORD_BULK_ALLOC] = "bulk_alloc",
        [RECORD_BULK_FREE] = "bulk_free",
        [RECORD_HEAP_RELEASE] = "heap_release",
        [RECORD_SAMPLE] = "sampled_alloc",
        [RECORD_MAPPING] = "mapping",
        [RECORD_CPU] = "cpu",
        [RECORD_WAIT] = "wait",
        [RECORD_CORE_TIMES] = "core_times",
        [RECORD_KEPT_FROM] = "kept_from",
        [RECORD_PROCESS_COST] = "process_cost",
        [RECORD_SPAN_ARG] = "arg",
        [RECORD_ASYNC_BEGIN] = "async_begin",
        [RECORD_ASYNC_END] = "async_end",
        [RECORD_LINK] = "link",
    };
    char other[16];
    if (event->type == TRACE_BEGIN && event->record.kind == RECORD_FIBER)
        table_text(table, event->record.value_count > 0 ? "fiber" : "resume");
    else if (event->type == TRACE_END && event->record.kind == RECORD_FIBER)
        table_text(table, "suspend");
    else if (event->type != TRACE_RECORD)
        table_text(table, words[event->type]);
    else if (event->record.kind < RECORD_EVENT_KINDS && record_words[event->record.kind])
        table_text(table, record_words[event->record.kind]);
    else
        table_bytes(table, other,
                    (size_t)snprintf(other, sizeof other, "record_%d", event->record.kind));
}

static void put_block(struct table *table, const struct trace_event *event)
{
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, event->address);
    if (event->type == TRACE_ALLOC)
        table_integer(table, event->size > INT64_MAX ? INT64_MAX : (int64_t)event->size);
    else
        table_null(table);
    table_text(table, event->type == TRACE_ALLOC || event->type == TRACE_FREE ? address : NULL);
}

static void put_values(struct table *table, const struct record *record)
{
    char text[RECORD_MAX_VALUES * sizeof " -9223372036854775808"];
    size_t used = 0;
    for (unsigned i = 0; i < record->value_count && i < RECORD_MAX_VALUES; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, " %" PRId64, record->values[i]);
    table_text(table, used ? text + 1 : NULL);
}

static void put_flags(struct table *table, unsigned flags, const struct record *record)
{
    const struct {
        bool set;
        const char *word;
    } words[] = {
        {flags & TRACE_MAIN_THREAD, "main"},      {flags & TRACE_THREAD_SPAN, "thread"},
        {flags & TRACE_CARRIED, "carried"},       {flags & TRACE_IN_GAP, "inexact"},
        {flags & TRACE_UNFINISHED, "unfinished"}, {record->cut, "cut"},
        {record->kind == RECORD_PASS, "pass"},    {record->kind == RECORD_TASK, "task"},
    };
    char text[64];
    size_t used = 0;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i].set)
            used += (size_t)snprintf(text + used, sizeof text - used, "+%s", words[i].word);
    table_text(table, used ? text + 1 : NULL);
}

static void print_event(struct dump *dump, const struct trace_event *event)
{
    static const struct record no_record;
    if (event->type == TRACE_THREAD_START)
        ARRAY_PUSH(&dump->threads, (struct dump_thread){.tid = event->tid});
    /* The reader promises that each thread has its start, and each end its begin. */
    assert(event->thread < dump->threads.count);
    struct dump_thread *thread = &dump->threads.items[event->thread];
    assert(event->type != TRACE_END || thread->open_names.count > 0);
    const bool resumes = event->type == TRACE_BEGIN && event->record.kind == RECORD_FIBER;
    uint32_t name = resumes ? 0 : event->name;
    if (event->type == TRACE_END)
        name = thread->open_names.items[--thread->open_names.count];
    const bool has_record =
        event->type == TRACE_BEGIN || event->type == TRACE_END || event->type == TRACE_RECORD;
    const struct record *record = has_record && event->record.kind ? &event->record : &no_record;
    const int64_t pid = trace_process(dump->reader)->pid;

    struct table *table = dump->table;
    table_integer(table, event->time);
    table_figure(table, pid < 0 ? QUERY_UNKNOWN : pid);
    table_figure(table, thread->tid < 0 ? QUERY_UNKNOWN : thread->tid);
    table_integer(table, (int64_t)thread->open_names.count);
    put_event_word(table, event);
    table_text(table, name ? trace_name(dump->reader, name) : NULL);
    put_block(table, event);
    put_values(table, record);
    put_flags(table, event->flags, record);
    if (record->text_size > 0 || record->kind == RECORD_DETAIL)
        table_bytes(table, record->text_size ? record->text : "", record->text_size);
    else
        table_null(table);

    if (event->type == TRACE_BEGIN)
        ARRAY_PUSH(&thread->open_names, name);
}

/* What is of a process, and of no thread. */
struct fact {
    int64_t time;
    const char *word;
    const char *name;
    struct record record;
    const char *flags;
    const char *detail;
};

static void print_fact(struct table *table, const struct trace_process *process, struct fact fact)
{
    table_integer(table, fact.time);
    table_figure(table, process->pid < 0 ? QUERY_UNKNOWN : process->pid);
    table_null(table);
    table_null(table);
    table_text(table, fact.word);
    table_text(table, fact.name);
    table_null(table);
    table_null(table);
    put_values(table, &fact.record);
    table_text(table, fact.flags);
    table_text(table, fact.detail);
}

static void print_tunings(struct dump *dump, int64_t until)
{
    const struct trace_process *process = trace_process(dump->reader);
    for (; dump->tunings_printed < process->tuning_count; dump->tunings_printed++) {
        const int64_t *values = process->tunings[dump->tunings_printed].values;
        if (values[TUNING_TIME] > until)
            break;
        print_fact(dump->table, process,
                   (struct fact){values[TUNING_TIME], "tuning",
                                 .record = {.values = values, .value_count = TUNING_VALUE_COUNT},
                                 .flags = values[TUNING_PAUSED] != 0 ? "paused" : NULL});
    }
}

static void print_snapshots(struct dump *dump, int64_t until)
{
    const struct trace_process *process = trace_process(dump->reader);
    for (; dump->snapshots_printed < process->snapshot_count; dump->snapshots_printed++) {
        const struct trace_snapshot *snapshot = &process->snapshots[dump->snapshots_printed];
        const int64_t *values = snapshot->values;
        if (values[SNAPSHOT_TIME] > until)
            break;
        print_fact(dump->table, process,
                   (struct fact){values[SNAPSHOT_TIME],
                                 "snapshot",
                                 snapshot->subject[0] != '\0' ? snapshot->subject : NULL,
                                 {.values = values, .value_count = SNAPSHOT_VALUE_COUNT},
                                 .detail = snapshot->file});
    }
}

/* They are totals, and so come after the events. */
static void print_skipped(struct table *table, const struct trace_process *process)
{
    static const int64_t none[SKIPPED_VALUE_COUNT];
    if (memcmp(process->skipped, none, sizeof none) != 0)
        print_fact(table, process,
                   (struct fact){
                       process->last_time, "skipped",
                       .record = {.values = process->skipped, .value_count = SKIPPED_VALUE_COUNT}});
}

/* It is a fact, with no time of its own, and so comes last. */
static void print_crash(struct table *table, const struct trace_process *process)
{
    const struct trace_crash *crash = &process->crash;
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, crash->address);
    const int64_t values[] = {crash->signal, crash->code, crash->sender_pid, (int64_t)crash->stack};
    table_integer(table, process->last_time);
    table_figure(table, process->pid < 0 ? QUERY_UNKNOWN : process->pid);
    table_figure(table, crash->tid < 0 ? QUERY_UNKNOWN : crash->tid);
    table_integer(table, 0);
    table_text(table, "crash");
    table_null(table);
    table_null(table);
    table_text(table, crash->has_address ? address : NULL);
    put_values(table, &(struct record){.values = values, .value_count = COUNT_OF(values)});
    table_null(table);
    table_text(table, crash_describe(crash, process->pid).text);
}

/* Prints the events of an open trace, and then says what is missing from them. */
static void print_trace(struct table *table, struct trace_reader *reader, const char *name)
{
    struct dump dump = {.table = table, .reader = reader};
    const struct trace_event *event;
    while ((event = trace_next(reader)) && !ferror(stdout)) {
        print_tunings(&dump, event->time);
        print_snapshots(&dump, event->time);
        print_event(&dump, event);
    }
    print_tunings(&dump, INT64_MAX);
    print_snapshots(&dump, INT64_MAX);
    print_skipped(table, trace_process(reader));
    if (!event && trace_process(reader)->crash.signal != 0)
        print_crash(table, trace_process(reader));
    for (size_t i = 0; i < dump.threads.count; i++)
        ARRAY_FREE(&dump.threads.items[i].open_names);
    ARRAY_FREE(&dump.threads);

    const struct trace_problem *problems;
    const size_t problem_count = event ? 0 : trace_problems(reader, &problems);
    for (size_t i = 0; i < problem_count; i++)
        command_say("%s: %s", name, problems[i].message);
}

int command_dump(int argc, char **argv)
{
    int format = TABLE_ALIGNED;
    const struct command_option options[] = {format_option(&format), {0}};
    const struct command_syntax syntax = {
        .name = "dump",
        .operands = "TRACE...",
        .description = "Prints the events of each trace, or of each trace in a directory, one to a "
                       "line. A trace's events come in time order across its threads.",
        .options = options,
        .missing = "dump needs a trace or a directory",
    };
    input_files traces;
    if (!inputs_list_traces(command_parse(&syntax, argc, argv), TRACES_TO_READ, &traces))
        return EXIT_UNUSABLE;

    struct table *table = NULL;
    bool stopped_early = false;
    for (size_t i = 0; i < traces.count && !ferror(stdout); i++) {
        struct error error;
        struct trace_reader *reader = inputs_open_trace(&traces.items[i], &error);
        if (!reader) {
            command_fail(&error);
            continue;
        }
        if (!table)
            table = table_begin(stdout, (enum table_format)format, columns, COUNT_OF(columns));
        print_trace(table, reader, traces.items[i].name);
        if (trace_failed(reader, &error)) {
            command_fail(&error);
            stopped_early = true;
        }
        trace_close(reader);
    }
    input_files_free(&traces);
    if (!table)
        return EXIT_UNUSABLE;
    table_end(table);
    return stopped_early ? EXIT_UNUSABLE : EXIT_DONE;
}

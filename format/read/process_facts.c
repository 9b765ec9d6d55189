#include "format/read/process_facts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SIGNAL = 64,
    MAX_LABELS = 1024
};

struct gatherer {
    struct process_facts *facts;
    struct texts *texts;
    bool in_last_chunk;
    bool in_ring_file;
    struct trace_window *window;
    bool in_first_file;                  /* of the window */
    const struct trace_window *tuned_in; /* where the last tuning was met */
};

static const char *keep_text(struct gatherer *gatherer, const char *text, size_t size)
{
    return texts_get(gatherer->texts, texts_number(gatherer->texts, text, size));
}

static void see_time(struct trace_process *process, int64_t time)
{
    if (time > process->last_time)
        process->last_time = time;
}

static void see_moment(const struct gatherer *gatherer, int64_t time)
{
    see_time(&gatherer->facts->process, time);
    if (time > gatherer->window->end)
        gatherer->window->end = time;
}

static bool take_status(const struct gatherer *gatherer, const struct record *record)
{
    struct trace_status status = {
        .time = time_value(record, STATUS_TIME),
        .wall_time = time_value(record, STATUS_WALL_TIME),
        .resident = record_value(record, STATUS_RESIDENT, -1),
        .peak_resident = record_value(record, STATUS_PEAK_RESIDENT, -1),
        .cgroup_usage = record_value(record, STATUS_CGROUP_USAGE, -1),
        .cgroup_limit = record_value(record, STATUS_CGROUP_LIMIT, -1),
        .file_resident = record_value(record, STATUS_FILE_RESIDENT, -1),
    };
    for (unsigned i = 0; i < STATUS_ACTIVITY_COUNT; i++)
        status.activity[i] = record_value(record, STATUS_USER + i, -1);
    struct process_facts *facts = gatherer->facts;
    const size_t count = facts->statuses.count;
    /* Each rotated file repeats some that are older. */
    if (status.time <= (count > 0 ? facts->statuses.items[count - 1].time : -1))
        return true;
    see_moment(gatherer, status.time);
    return LIST_ADD(facts->statuses, status);
}

static bool take_tuning(struct gatherer *gatherer, const struct record *record)
{
    struct process_facts *facts = gatherer->facts;
    struct trace_tuning tuning = {.end = INT64_MAX};
    for (unsigned i = 0; i < TUNING_VALUE_COUNT; i++)
        tuning.values[i] = record_value(record, i, 0);
    const int64_t serial = tuning.values[TUNING_SERIAL];
    const int64_t time = time_value(record, TUNING_TIME);
    if (time < 0)
        return true;
    if (facts->tunings.count > 0) {
        struct trace_tuning *last = &facts->tunings.items[facts->tunings.count - 1];
        if (serial <= last->values[TUNING_SERIAL] || time < last->values[TUNING_TIME])
            return true; /* a repeat */
        last->end = last->values[TUNING_TIME];
        if (serial - 1 == last->values[TUNING_SERIAL])
            last->end = time;
        else if (gatherer->tuned_in != gatherer->window && gatherer->tuned_in->end > last->end)
            last->end = gatherer->tuned_in->end < time ? gatherer->tuned_in->end : time;
    }
    gatherer->tuned_in = gatherer->window;
    see_time(&facts->process, time);
    return LIST_ADD(facts->tunings, tuning);
}

static bool take_argument(struct gatherer *gatherer, const struct record *record)
{
    struct process_facts *facts = gatherer->facts;
    if (record_value(record, 0, -1) != (int64_t)facts->arguments.count)
        return true; /* a repeat */
    return LIST_ADD(facts->arguments, keep_text(gatherer, record->text, record->text_size)) &&
           (!record->cut || LIST_ADD(facts->arguments, "..."));
}

/* A key's last value wins. */
static bool take_label(struct gatherer *gatherer, const struct record *record)
{
    struct process_facts *facts = gatherer->facts;
    const uint64_t key_size = (uint64_t)record_value(record, 0, -1);
    if (key_size > record->text_size)
        return true;
    const struct trace_label label = {
        keep_text(gatherer, record->text, key_size),
        keep_text(gatherer, record->text + key_size, record->text_size - key_size)};
    for (size_t i = 0; i < facts->labels.count; i++) {
        if (facts->labels.items[i].key == label.key) {
            facts->labels.items[i] = label;
            return true;
        }
    }
    return facts->labels.count == MAX_LABELS || LIST_ADD(facts->labels, label);
}

/* A heap may be listed more than once. */
static bool take_heap(struct gatherer *gatherer, const struct record *record)
{
    const struct trace_heap heap = {texts_number(gatherer->texts, record->text, record->text_size),
                                    (unsigned)record_value(record, 0, 0)};
    return LIST_ADD(gatherer->facts->heaps, heap);
}

static bool take_notice(struct process_facts *facts, const struct record *record)
{
    struct notice notice;
    return !notice_from_record(&notice, record) || LIST_ADD(facts->notices, notice);
}

static int by_content(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct notice));
}

/* Facts may be repeated. */
static void merge_notices(struct process_facts *facts)
{
    if (facts->notices.count == 0)
        return;
    struct notice *notices = facts->notices.items;
    qsort(notices, facts->notices.count, sizeof notices[0], by_content);
    size_t kept = 1;
    for (size_t i = 1; i < facts->notices.count; i++) {
        if (by_content(&notices[i], &notices[kept - 1]) != 0)
            notices[kept++] = notices[i];
    }
    facts->notices.count = kept;
}

static bool take_thread(struct gatherer *gatherer, const struct record *record)
{
    struct process_facts *facts = gatherer->facts;
    const int64_t start_time = time_value(record, THREAD_START_TIME);
    const struct thread_facts thread = {
        .serial = (uint32_t)record_value(record, THREAD_SERIAL, 0),
        .name = texts_number(gatherer->texts, record->text, record->text_size),
        .tid = record_value(record, THREAD_TID, -1),
        .start_time = start_time < 0 ? 0 : start_time,
        .is_estimated = gatherer->in_ring_file,
        .order = facts->threads.count,
        .times = {-1, -1},
        .window = -1,
    };
    return LIST_ADD(facts->threads, thread);
}

static bool take_thread_times(const struct gatherer *gatherer, const struct record *record)
{
    struct process_facts *facts = gatherer->facts;
    const struct thread_facts thread = {
        .serial = (uint32_t)record_value(record, CORE_SERIAL, 0),
        .tid = -1,
        .window = (int32_t)(gatherer->window - facts->windows.items),
        .order = UINT64_MAX / 2 + facts->threads.count, /* after whatever says who the thread is */
        .times = {time_value(record, CORE_CPU), time_value(record, CORE_RUNNABLE)},
    };
    return LIST_ADD(facts->threads, thread);
}

static void take_ending(struct trace_process *process, const struct record *record)
{
    const int64_t how = record_value(record, ENDING_HOW, ENDING_UNKNOWN);
    process->ending = how >= 0 && how <= ENDING_RUNNING ? (enum ending)how : ENDING_UNKNOWN;
    process->exit_code = record_value(record, ENDING_CODE, -1);
    see_time(process, time_value(record, ENDING_TIME));
}

static void take_crash(struct trace_process *process, const struct record *record)
{
    const int64_t signal = record_value(record, CRASH_SIGNAL, 0);
    if (signal <= 0 || signal > MAX_SIGNAL)
        return;
    process->crash = (struct trace_crash){
        .signal = (int)signal,
        .code = (int)record_value(record, CRASH_CODE, 0),
        .has_address = (record_value(record, CRASH_FLAGS, 0) & CRASH_HAS_ADDRESS) != 0,
        .address = (uint64_t)record_value(record, CRASH_ADDRESS, 0),
        .sender_pid = (int32_t)record_value(record, CRASH_SENDER, 0),
        .tid = record_value(record, CRASH_TID, -1),
        .stack = (uint64_t)record_value(record, CRASH_STACK, 0),
    };
}

/* False for lack of memory. Kinds that it does not know are skipped. */
static bool take_unpaired(const struct gatherer *gatherer, const struct record *record)
{
    struct trace_window *window = gatherer->window;
    if (!gatherer->in_first_file || !window->follows_loss || time_value(record, UNPAIRED_TIME) < 0)
        return true;
    const struct trace_unpaired unpaired = {
        .id = (uint64_t)record_value(record, UNPAIRED_ID, 0),
        .time = time_value(record, UNPAIRED_TIME),
        .name = texts_number(gatherer->texts, record->text, record->text_size),
        .is_end = record_value(record, UNPAIRED_IS_END, 0) != 0,
    };
    if (window->unpaired_count++ == 0)
        window->first_unpaired = gatherer->facts->unpaired.count;
    return LIST_ADD(gatherer->facts->unpaired, unpaired);
}

static bool take(struct gatherer *gatherer, const struct record *record)
{
    struct process_facts *facts = gatherer->facts;
    struct trace_process *process = &facts->process;
    switch (record->kind) {
    case RECORD_PROCESS:
        process->pid = record_value(record, PROCESS_PID, -1);
        process->parent_pid = record_value(record, PROCESS_PARENT_PID, -1);
        process->start_time = time_value(record, PROCESS_START_TIME);
        process->start_wall_time = time_value(record, PROCESS_START_WALL_TIME);
        process->flags = (unsigned)record_value(record, PROCESS_FLAGS, 0);
        process->alloc_mode = (uint8_t)record_value(record, PROCESS_ALLOC_MODE, ALLOC_EXPLICIT);
        process->program = keep_text(gatherer, record->text, record->text_size);
        see_time(process, process->start_time);
        return true;
    case RECORD_HOST:
        process->host = keep_text(gatherer, record->text, record->text_size);
        return true;
    case RECORD_BOOT:
        process->boot_id = keep_text(gatherer, record->text, record->text_size);
        return true;
    case RECORD_LOSSES:
        for (unsigned cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
            if (record_value(record, cause, 0) > (int64_t)facts->losses[cause])
                facts->losses[cause] = (uint64_t)record->values[cause];
        }
        return true;
    case RECORD_ENDING:
        gatherer->in_first_file = false;
        if (time_value(record, ENDING_TIME) > gatherer->window->end)
            gatherer->window->end = time_value(record, ENDING_TIME);
        if (gatherer->in_last_chunk)
            take_ending(process, record);
        return true;
    case RECORD_FILE_START:
        if (gatherer->in_first_file)
            gatherer->window->heap_time = time_value(record, 0);
        return true;
    case RECORD_LIVE_SAMPLE:
        /* Only the oldest file's list adds to the events. */
        gatherer->window->live_sample_count += gatherer->in_first_file;
        return !gatherer->in_first_file || code_facts_take(&facts->code, gatherer->texts, record);
    case RECORD_CRASH:
        take_crash(process, record);
        return true;
    case RECORD_UNPAIRED:
        return take_unpaired(gatherer, record);
    case RECORD_ARGUMENT:
        return take_argument(gatherer, record);
    case RECORD_LABEL:
        return take_label(gatherer, record);
    case RECORD_HEAP:
        return take_heap(gatherer, record);
    case RECORD_STATUS:
        return take_status(gatherer, record);
    case RECORD_TUNING:
        return take_tuning(gatherer, record);
    case RECORD_SNAPSHOT:
    case RECORD_SKIPPED:
        return snapshot_facts_take(&facts->snapshots, gatherer->texts, record);
    case RECORD_NOTICE:
        return take_notice(facts, record);
    case RECORD_THREAD_TIMES:
        return take_thread_times(gatherer, record);
    case RECORD_THREAD_START:
        return take_thread(gatherer, record);
    default:
        return code_facts_take(&facts->code, gatherer->texts, record);
    }
}

static bool read_chunk(struct gatherer *gatherer, struct catalog *catalog,
                       const struct chunk_place *chunk, struct chunk_parts *parts,
                       struct error *error)
{
    const struct chunk_header *header = &chunk->header;
    if (header->type != CHUNK_FACTS && header->type != CHUNK_EVENTS)
        return true;
    const enum part_id id = header->type == CHUNK_FACTS ? PART_FACTS : PART_THREADS;
    if (header->type == CHUNK_EVENTS)
        see_time(&gatherer->facts->process, (int64_t)(header->last_tick * TICK_NS));
    /* What is wrong with a chunk of events is noted when its events are read. */
    const enum chunk_load result = id == PART_FACTS
                                       ? catalog_load(catalog, chunk, 1U << id, parts, error)
                                       : chunk_load(chunk, &catalog->tools, 1U << id, parts, error);
    while (result == CHUNK_LOADED && !cursor_done(&parts->parts[id])) {
        int64_t values[RECORD_MAX_VALUES];
        struct record record;
        if (!cursor_record(&parts->parts[id], values, &record)) {
            catalog_note_invalid(catalog, chunk);
            break;
        }
        if (!take(gatherer, &record) || gatherer->texts->failed)
            return error_set(error, "%s: %s", chunk->file->path, strerror(ENOMEM));
    }
    return result != CHUNK_FAILED;
}

static void note_unknown_chunks(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->chunks.count; i++) {
        const uint8_t type = catalog->chunks.items[i].header.type;
        if (type != CHUNK_FACTS && type != CHUNK_EVENTS)
            problems_add(&catalog->problems, PROBLEM_UNKNOWN_CHUNK, 1,
                         "optional chunks of type %u, from a newer passtrace, were skipped", type);
    }
}

/* Each file of a flight recorder says so near its start, and its last chunk again. */
static bool is_flight_recorder(struct catalog *catalog, struct chunk_parts *parts)
{
    struct error reported_later;
    for (size_t i = 0; i < catalog->chunks.count; i++) {
        const struct chunk_place *chunk = &catalog->chunks.items[i];
        if (chunk->header.type != CHUNK_FACTS ||
            chunk_load(chunk, &catalog->tools, 1U << PART_FACTS, parts, &reported_later) !=
                CHUNK_LOADED)
            continue;
        int64_t values[RECORD_MAX_VALUES];
        for (struct record fact; cursor_record(&parts->parts[PART_FACTS], values, &fact);) {
            if (fact.kind == RECORD_PROCESS)
                return (record_value(&fact, PROCESS_FLAGS, 0) & PROCESS_FLIGHT_RECORDER) != 0;
        }
    }
    return false;
}

static bool has_holes(const chunk_list *chunks)
{
    return chunks->items[chunks->count - 1].header.sequence != chunks->count - 1 ||
           chunks->items[0].begins_copy;
}

/* A kill may tear the last write, but then the ring file has those events. */
static void note_truncation(const struct trace_process *process, struct catalog *catalog)
{
    bool is_cut = false;
    for (unsigned i = 0; i < catalog->file_count && catalog->recovered.size == 0; i++) {
        const struct chunk_file *file = &catalog->files[i];
        is_cut = is_cut || file->whole_size < file->size;
        if (file->whole_size < file->size)
            problems_add(&catalog->problems, PROBLEM_TRUNCATED, 1,
                         "truncated: %s ends at byte %" PRIu64 ", in the chunk at byte %" PRIu64,
                         i == 0 ? "it" : basename(file->path), file->size, file->whole_size);
    }
    if (process->ending == ENDING_UNKNOWN && !is_cut)
        problems_add(&catalog->problems, PROBLEM_TRUNCATED, 1,
                     "truncated: it has no ending, and no usable ring file is beside it");
}

bool process_facts_add(struct process_facts *facts, struct catalog *catalog, size_t first,
                       struct texts *texts, struct error *error)
{
    struct trace_process *process = &facts->process;
    struct gatherer gatherer = {.facts = facts, .texts = texts};
    if (first > 0) {
        gatherer.window = &facts->windows.items[facts->windows.count - 1];
        gatherer.tuned_in = gatherer.window;
        process->last_time = facts->last_stored_time;
    }
    struct chunk_parts parts = {0};
    bool done = true;
    for (size_t i = first; done && i < catalog->chunks.count; i++) {
        struct trace_window *window = &facts->windows.items[catalog->chunks.items[i].window];
        if (i == 0 || window != gatherer.window) {
            gatherer.window = window;
            gatherer.in_first_file = true;
            window->first_live_sample = facts->code.live_samples.count;
        }
        gatherer.in_last_chunk = i + 1 == catalog->chunks.count;
        gatherer.in_ring_file = catalog->chunks.items[i].file == &catalog->recovered;
        done = read_chunk(&gatherer, catalog, &catalog->chunks.items[i], &parts, error);
        if (!gatherer.in_ring_file)
            facts->last_stored_time = process->last_time;
    }
    free(parts.bytes.items);
    windows_settle(&facts->windows, process);
    process->windows = facts->windows.items;
    process->window_count = facts->windows.count;
    thread_facts_merge(&facts->threads, facts->windows.items);
    merge_notices(facts);
    process->unpaired = facts->unpaired.items;
    process->notices = facts->notices.items;
    process->notice_count = facts->notices.count;
    process->tunings = facts->tunings.items;
    process->tuning_count = facts->tunings.count;
    process->arguments = facts->arguments.items;
    process->argument_count = facts->arguments.count;
    process->labels = facts->labels.items;
    process->label_count = facts->labels.count;
    process->heaps = facts->heaps.items;
    process->heap_count = facts->heaps.count;
    snapshot_facts_publish(&facts->snapshots, process);
    code_facts_publish(&facts->code, process);
    process->statuses = facts->statuses.items;
    process->status_count = facts->statuses.count;
    return done;
}

bool process_facts_read(struct process_facts *facts, struct catalog *catalog, struct texts *texts,
                        struct error *error)
{
    struct trace_process *process = &facts->process;
    *process = (struct trace_process){
        .recording_id = catalog->chunks.items[0].header.recording_id,
        .pid = -1,
        .parent_pid = -1,
        .start_time = -1,
        .start_wall_time = -1,
        .last_time = -1,
        .exit_code = -1,
    };
    struct chunk_parts parts = {0};
    const bool has_windows =
        windows_find(&facts->windows, catalog,
                     has_holes(&catalog->chunks) && is_flight_recorder(catalog, &parts));
    free(parts.bytes.items);
    return has_windows ? process_facts_add(facts, catalog, 0, texts, error)
                       : error_set(error, "%s: %s", catalog->trace_path, strerror(ENOMEM));
}

void process_facts_note_problems(const struct process_facts *facts, struct catalog *catalog)
{
    const struct trace_process *process = &facts->process;
    note_unknown_chunks(catalog);
    note_truncation(process, catalog);
    for (enum loss_cause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        problems_add_loss(&catalog->problems, cause, facts->losses[cause]);
    problems_add_notices(&catalog->problems, process->notices, process->notice_count);
}

void process_facts_release(struct process_facts *facts)
{
    free(facts->arguments.items);
    free(facts->labels.items);
    free(facts->heaps.items);
    free(facts->notices.items);
    free(facts->unpaired.items);
    free(facts->tunings.items);
    free(facts->snapshots.snapshots.items);
    code_facts_release(&facts->code);
    free(facts->statuses.items);
    free(facts->threads.items);
    free(facts->windows.items);
}

bool process_facts_pauses(const struct process_facts *facts, int64_t from, int64_t to,
                          int64_t *start, int64_t *end)
{
    const struct trace_tuning *tunings = facts->tunings.items;
    size_t first = 0;
    for (size_t beyond = facts->tunings.count; first < beyond;) {
        const size_t middle = first + (beyond - first) / 2;
        if (tunings[middle].end <= from)
            first = middle + 1;
        else
            beyond = middle;
    }
    bool is_found = false;
    for (size_t i = first; i < facts->tunings.count; i++) {
        if (is_found && tunings[i].values[TUNING_TIME] > to)
            break;
        if (tunings[i].values[TUNING_PAUSED] == 0)
            continue;
        if (!is_found)
            *start = tunings[i].values[TUNING_TIME];
        *end = tunings[i].end;
        is_found = true;
    }
    return is_found;
}

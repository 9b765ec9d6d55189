/* Merges the lanes by time, with a heap whose top is the lane of the last event returned. */
#include "format/read/reader.h"

#include "format/read/copies.h"
#include "format/read/events/lane_reader.h"
#include "format/read/live/catch_up.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct trace_reader {
    struct lane_context context;
    struct copies copies;
    struct lane_reader *lanes;
    uint32_t lane_count;
    struct lane_reader **heap;
    uint32_t heap_size;
    uint32_t threads;
    bool is_top_taken;
    int64_t horizon;     /* no later event is given: another thread may yet have an earlier one */
    uint64_t bytes_seen; /* also those that have been rotated away since */
};

/* At one tick, what takes an address, a request or a fiber follows what may have handed it over. */
static int turn_in_tick(const struct lane_reader *lane)
{
    const struct trace_event *event = &lane->event;
    if (lane->is_waiting)
        return 0;
    if (event->type == TRACE_BEGIN)
        return event->record.kind == RECORD_FIBER;
    if (event->type != TRACE_RECORD)
        return event->type == TRACE_ALLOC;
    return event->record.kind == RECORD_ASYNC_END ? 2 : event->record.kind == RECORD_LINK;
}

static bool comes_before(const struct lane_reader *a, const struct lane_reader *b)
{
    if (a->event.time != b->event.time)
        return a->event.time < b->event.time;
    const int order = turn_in_tick(a) - turn_in_tick(b);
    return order != 0 ? order < 0 : a < b;
}

static void sift_down(struct trace_reader *reader, uint32_t at)
{
    struct lane_reader **heap = reader->heap;
    for (uint32_t child = 2 * at + 1; child < reader->heap_size; child = 2 * at + 1) {
        if (child + 1 < reader->heap_size && comes_before(heap[child + 1], heap[child]))
            child++;
        if (!comes_before(heap[child], heap[at]))
            break;
        struct lane_reader *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
        at = child;
    }
}

static uint32_t count_lanes(const chunk_list *chunks)
{
    uint32_t count = 1;
    for (size_t i = 0; i < chunks->count; i++) {
        if (chunks->items[i].header.lane >= count)
            count = chunks->items[i].header.lane + 1;
    }
    return count;
}

/* Gives the lanes their chunks, anew if the catalog has grown. Those from the ring file will come
 * again in the trace, so they are kept back while it is followed. */
static bool deal_chunks(struct trace_reader *reader)
{
    struct lane_context *context = &reader->context;
    const chunk_list *chunks = &context->catalog.chunks;
    for (const uint32_t count = count_lanes(chunks); reader->lane_count < count;)
        reader->lanes[reader->lane_count++].is_continuous = true;
    for (uint32_t i = 0; i < reader->lane_count; i++)
        reader->lanes[i].chunks.count = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        const struct chunk_place *chunk = &chunks->items[i];
        if (chunk->header.type == CHUNK_EVENTS &&
            !(context->is_followed && chunk->file == &context->catalog.recovered) &&
            !LIST_ADD(reader->lanes[chunk->header.lane].chunks, chunk))
            return false;
    }
    reader->heap_size = 0;
    for (struct lane_reader *lane = reader->lanes; lane < reader->lanes + reader->lane_count;
         lane++) {
        lane->has_event = lane->has_event || lane_reader_next(lane, context);
        if (lane->has_event)
            reader->heap[reader->heap_size++] = lane;
    }
    for (uint32_t i = reader->heap_size / 2; i > 0; i--)
        sift_down(reader, i - 1);
    return true;
}

static bool start_lanes(struct trace_reader *reader)
{
    struct lane_context *context = &reader->context;
    /* An event points into its lane, which so must not move when more appear. */
    const uint32_t room = context->is_followed ? MAX_LANES : count_lanes(&context->catalog.chunks);
    reader->lanes = calloc(room, sizeof(struct lane_reader));
    reader->heap = calloc(room, sizeof(void *));
    return reader->lanes != NULL && reader->heap != NULL && deal_chunks(reader);
}

static struct trace_reader *open_reader(const char *path, const char *const *copies, size_t count,
                                        bool follows, struct error *error)
{
    struct trace_reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL) {
        error_set(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    struct lane_context *context = &reader->context;
    const struct catalog *catalog = &context->catalog;
    bool is_read = catalog_open(&context->catalog, path, NULL, error);
    reader->bytes_seen = catalog->totals.bytes;
    is_read = is_read && copies_join(&reader->copies, &context->catalog, copies, count, error) &&
              process_facts_read(&context->facts, &context->catalog, &context->texts, error);
    context->is_followed = follows && catalog->totals.ring_path != NULL &&
                           strcmp(catalog->ring_path, catalog->trace_path) != 0;
    reader->horizon = context->is_followed ? INT64_MIN : INT64_MAX;
    if (is_read && !context->is_followed)
        process_facts_note_problems(&context->facts, &context->catalog);
    if (is_read && (start_lanes(reader) || error_set(error, "%s: %s", path, strerror(ENOMEM))))
        return reader;
    trace_close(reader);
    return NULL;
}

struct trace_reader *trace_open(const char *path, struct error *error)
{
    return open_reader(path, NULL, 0, false, error);
}

struct trace_reader *trace_open_with(const char *path, const char *const *copies, size_t count,
                                     struct error *error)
{
    return open_reader(path, copies, count, false, error);
}

struct trace_reader *trace_follow(const char *path, const char *const *copies, size_t count,
                                  struct error *error)
{
    return open_reader(path, copies, count, true, error);
}

bool trace_is_followed(const struct trace_reader *reader)
{
    return reader->context.is_followed;
}

static void deal_again(struct trace_reader *reader)
{
    struct lane_context *context = &reader->context;
    if (!deal_chunks(reader))
        context->failed =
            !error_set(&context->error, "%s: %s", context->catalog.trace_path, strerror(ENOMEM));
}

void trace_stop_following(struct trace_reader *reader)
{
    struct lane_context *context = &reader->context;
    context->is_followed = false;
    reader->horizon = INT64_MAX;
    process_facts_note_problems(&context->facts, &context->catalog);
    deal_again(reader);
}

/* What follows the start of a pause waits until it is known how long that is. */
static int64_t open_pause_start(const struct trace_process *process)
{
    const size_t count = process->tuning_count;
    const int64_t *last = count > 0 ? process->tunings[count - 1].values : NULL;
    return last != NULL && last[TUNING_PAUSED] != 0 ? last[TUNING_TIME] : INT64_MAX;
}

bool trace_catch_up(struct trace_reader *reader)
{
    struct lane_context *context = &reader->context;
    struct catalog *catalog = &context->catalog;
    /* All that happened by then is in the copy of the ring file that is taken now. */
    const int64_t seen_until = context->facts.process.last_time;
    struct catch_up news;
    if (context->failed || !catalog_catch_up(catalog, &news, &context->error) ||
        !process_facts_add(&context->facts, catalog, news.first_chunk, &context->texts,
                           &context->error))
        return false;
    reader->bytes_seen += news.bytes;
    reader->horizon =
        MIN(MIN(seen_until, news.first_undrained), open_pause_start(&context->facts.process)) - 1;
    if (catalog->totals.ring_path == NULL)
        trace_stop_following(reader);
    else
        deal_again(reader);
    return !context->failed && reader->bytes_seen <= 2 * catalog->totals.bytes;
}

void trace_close(struct trace_reader *reader)
{
    if (reader == NULL)
        return;
    for (uint32_t i = 0; i < reader->lane_count; i++)
        lane_reader_release(&reader->lanes[i]);
    free(reader->lanes);
    free(reader->heap);
    texts_release(&reader->context.texts);
    process_facts_release(&reader->context.facts);
    catalog_release(&reader->context.catalog);
    copies_release(&reader->copies);
    free(reader);
}

const struct trace_event *trace_next(struct trace_reader *reader)
{
    while (reader->heap_size > 0 && !reader->context.failed) {
        struct lane_reader *lane = reader->heap[0];
        if (!reader->is_top_taken) {
            if (lane->event.time > reader->horizon)
                return NULL;
            reader->is_top_taken = true;
            if (!lane->is_waiting) {
                if (lane->event.type == TRACE_THREAD_START)
                    lane->thread = reader->threads++;
                lane->event.thread = lane->thread;
                return &lane->event;
            }
        }
        reader->is_top_taken = false;
        if (!lane_reader_next(lane, &reader->context)) {
            lane->has_event = false;
            reader->heap[0] = reader->heap[--reader->heap_size];
        }
        if (reader->heap_size > 1)
            sift_down(reader, 0);
    }
    return NULL;
}

const struct trace_process *trace_process(const struct trace_reader *reader)
{
    return &reader->context.facts.process;
}

const struct trace_totals *trace_totals(const struct trace_reader *reader)
{
    return &reader->context.catalog.totals;
}

bool trace_failed(const struct trace_reader *reader, struct error *error)
{
    if (reader->context.failed)
        *error = reader->context.error;
    return reader->context.failed;
}

const char *trace_name(const struct trace_reader *reader, uint32_t name)
{
    return texts_get(&reader->context.texts, name);
}

uint32_t trace_read_names(struct trace_reader *reader)
{
    struct lane_context *context = &reader->context;
    struct decoder decoder = {0};
    for (size_t i = 0; i < context->catalog.chunks.count && !context->failed; i++) {
        const struct chunk_place *chunk = &context->catalog.chunks.items[i];
        if (chunk->header.type != CHUNK_EVENTS)
            continue;
        /* What is wrong with the chunk is noted when its events are read. */
        const enum chunk_load result = chunk_load(chunk, &context->catalog.tools, 1U << PART_NAMES,
                                                  &decoder.loaded, &context->error);
        if (result == CHUNK_LOADED)
            decoder_read_names(&decoder, &context->texts);
        if (context->texts.failed)
            error_set(&context->error, "%s: %s", chunk->file->path, strerror(ENOMEM));
        context->failed = result == CHUNK_FAILED || context->texts.failed;
    }
    decoder_release(&decoder);
    return (uint32_t)context->texts.by_number.count;
}

size_t trace_problems(const struct trace_reader *reader, const struct trace_problem **problems)
{
    *problems = reader->context.catalog.problems.entries;
    return reader->context.catalog.problems.count;
}

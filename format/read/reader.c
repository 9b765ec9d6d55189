/* Merges the lanes by time, with a heap whose top is the lane of the last event returned. */
#include "format/read/reader.h"

#include "format/read/copies.h"
#include "format/read/events/lane_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct trace_reader {
    struct lane_context context;
    struct copies copies;
    struct lane_reader *lanes;
    uint32_t lane_count;
    struct lane_reader **heap;
    uint32_t heap_size;
    uint32_t threads;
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

static bool start_lanes(struct trace_reader *reader)
{
    const chunk_list *chunks = &reader->context.catalog.chunks;
    uint32_t count = 1;
    for (size_t i = 0; i < chunks->count; i++) {
        if (chunks->items[i].header.lane >= count)
            count = chunks->items[i].header.lane + 1;
    }
    reader->lanes = calloc(count, sizeof(struct lane_reader));
    reader->heap = calloc(count, sizeof(void *));
    if (reader->lanes == NULL || reader->heap == NULL)
        return false;
    reader->lane_count = count;
    for (size_t i = 0; i < chunks->count; i++) {
        const struct chunk_place *chunk = &chunks->items[i];
        if (chunk->header.type == CHUNK_EVENTS &&
            !LIST_ADD(reader->lanes[chunk->header.lane].chunks, chunk))
            return false;
    }
    /* Each lane with a chunk now waits for it, so the first trace_next() skips no event. */
    for (uint32_t i = 0; i < count; i++) {
        reader->lanes[i].is_continuous = true;
        if (lane_reader_next(&reader->lanes[i], &reader->context))
            reader->heap[reader->heap_size++] = &reader->lanes[i];
    }
    for (uint32_t i = reader->heap_size / 2; i > 0; i--)
        sift_down(reader, i - 1);
    return true;
}

struct trace_reader *trace_open(const char *path, struct error *error)
{
    return trace_open_with(path, NULL, 0, error);
}

struct trace_reader *trace_open_with(const char *path, const char *const *copies, size_t count,
                                     struct error *error)
{
    struct trace_reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL) {
        error_set(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    struct lane_context *context = &reader->context;
    if (catalog_open(&context->catalog, path, NULL, error) &&
        copies_join(&reader->copies, &context->catalog, copies, count, error) &&
        process_facts_read(&context->facts, &context->catalog, &context->texts, error) &&
        (start_lanes(reader) || error_set(error, "%s: %s", path, strerror(ENOMEM))))
        return reader;
    trace_close(reader);
    return NULL;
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
        if (!lane_reader_next(reader->heap[0], &reader->context))
            reader->heap[0] = reader->heap[--reader->heap_size];
        if (reader->heap_size > 1)
            sift_down(reader, 0);
        struct lane_reader *lane = reader->heap[0];
        if (reader->heap_size > 0 && !lane->is_waiting && !reader->context.failed) {
            if (lane->event.type == TRACE_THREAD_START)
                lane->thread = reader->threads++;
            lane->event.thread = lane->thread;
            return &lane->event;
        }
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

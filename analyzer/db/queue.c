/* Two buffers: one is filled while the other's calls are made. */
#include "analyzer/db/queue.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/workers.h"

enum {
    BATCH_BYTES = 512 << 10
};

struct entry {
    queued_call *call;
    size_t entries; /* the room that it takes with its payload */
};

struct batch {
    struct job job;
    void *context;
    bool is_submitted;
    ARRAY(struct entry) entries;
};

struct queue {
    struct workers *workers;
    struct batch batches[2];
    size_t filling;
};

static void make_calls(struct job *job)
{
    struct batch *batch = (struct batch *)job;
    struct entry *entries = batch->entries.items;
    for (size_t at = 0; at < batch->entries.count; at += entries[at].entries)
        entries[at].call(batch->context, &entries[at + 1]);
    batch->entries.count = 0;
}

struct queue *queue_create(void *context)
{
    struct queue *queue = memory_zeroed(1, sizeof *queue);
    queue->workers = workers_create_serial();
    queue->batches[0].context = queue->batches[1].context = context;
    return queue;
}

static void await_other(struct queue *queue)
{
    struct batch *other = &queue->batches[1 - queue->filling];
    if (other->is_submitted)
        workers_await(queue->workers, &other->job);
    other->is_submitted = false;
}

void *queue_add(struct queue *queue, queued_call *call, size_t size)
{
    struct batch *batch = &queue->batches[queue->filling];
    if (batch->entries.count * sizeof(struct entry) >= BATCH_BYTES) {
        batch->job = (struct job){.run = make_calls};
        batch->is_submitted = true;
        workers_submit(queue->workers, &batch->job);
        await_other(queue); /* only now, so that the thread never waits for this one to wake */
        queue->filling = 1 - queue->filling;
        batch = &queue->batches[queue->filling];
    }
    const size_t room = 1 + (size + sizeof(struct entry) - 1) / sizeof(struct entry);
    ARRAY_RESERVE(&batch->entries, batch->entries.count + room);
    struct entry *entry = &batch->entries.items[batch->entries.count];
    *entry = (struct entry){call, room};
    batch->entries.count += room;
    return entry + 1;
}

void queue_wait(struct queue *queue)
{
    await_other(queue);
    make_calls(&queue->batches[queue->filling].job);
}

void queue_free(struct queue *queue)
{
    queue_wait(queue);
    workers_free(queue->workers);
    ARRAY_FREE(&queue->batches[0].entries);
    ARRAY_FREE(&queue->batches[1].entries);
    free(queue);
}

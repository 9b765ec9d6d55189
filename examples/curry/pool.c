#include "pool.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    WORKERS = 2
};

typedef struct Queue {
    const Work *items;
    size_t count;
    atomic_size_t next;
} Queue;

static void *work_until_empty(void *address)
{
    Queue *queue = address;
    for (size_t i = queue->next++; i < queue->count; i = queue->next++)
        queue->items[i].function(queue->items[i].argument);
    return NULL;
}

void pool_run(const Work *items, size_t count)
{
    Queue queue = {.items = items, .count = count};
    pthread_t workers[WORKERS];
    size_t started = 0;
    while (started < WORKERS &&
           pthread_create(&workers[started], NULL, work_until_empty, &queue) == 0)
        started++;
    if (started == 0)
        work_until_empty(&queue);
    for (size_t i = 0; i < started; i++)
        pthread_join(workers[i], NULL);
}

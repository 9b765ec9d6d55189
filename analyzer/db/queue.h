/* Calls that another thread makes later, one at a time and in order. */
#ifndef ANALYZER_DB_QUEUE_H
#define ANALYZER_DB_QUEUE_H

#include <stddef.h>

struct queue;

typedef void queued_call(void *context, void *payload);

struct queue *queue_create(void *context);

/* Room for the call's payload, to be filled before the queue is used again. */
void *queue_add(struct queue *queue, queued_call *call, size_t size);

/* Returns once every call has been made. */
void queue_wait(struct queue *queue);

void queue_free(struct queue *queue);

#endif

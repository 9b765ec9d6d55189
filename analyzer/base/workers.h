/* Runs jobs on the other cores, and on the caller's while it waits for one. */
#ifndef ANALYZER_BASE_WORKERS_H
#define ANALYZER_BASE_WORKERS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

/* The first member of the caller's own struct. */
struct job {
    void (*run)(struct job *job);
    bool done;
    STAILQ_ENTRY(job) link;
};

struct workers;

/* Threads start as jobs come. */
struct workers *workers_create(void);

/* The same, but each job starts only when the one before it is done. */
struct workers *workers_create_serial(void);

/* How many jobs under way keep every core busy. */
size_t workers_backlog(const struct workers *workers);

void workers_submit(struct workers *workers, struct job *job);
void workers_await(struct workers *workers, const struct job *job);

/* Every job must have been awaited. */
void workers_free(struct workers *workers);

#endif

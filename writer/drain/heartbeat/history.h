/* A bounded choice of all the heartbeats so far, which each file of a flight recorder repeats. */
#ifndef WRITER_DRAIN_HEARTBEAT_HISTORY_H
#define WRITER_DRAIN_HEARTBEAT_HISTORY_H

#include "format/record.h"

enum {
    HISTORY_LEAST = 32,
    HISTORY_MOST = 1024,
};

struct history {
    uint32_t capacity;
    uint32_t count;
    int64_t beats[HISTORY_MOST + 1][STATUS_VALUE_COUNT]; /* oldest first */
};

/* Empties it. It is to take about a sixteenth of a file of that size, or nothing if that is 0. */
void history_begin(struct history *history, uint64_t file_budget);

/* When it is full, the heartbeat goes that its neighbours stand in for best. The first and the last
 * stay, as do the highest of each level and the lowest resident size. */
void history_add(struct history *history, const int64_t status[STATUS_VALUE_COUNT]);

#endif

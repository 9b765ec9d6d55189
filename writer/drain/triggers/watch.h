/* Finds the spans and requests that break a rule. It reads the rings by itself, just ahead of the
 * encoder, which so costs no more while there is no rule. */
#ifndef WRITER_DRAIN_TRIGGERS_WATCH_H
#define WRITER_DRAIN_TRIGGERS_WATCH_H

#include "writer/core/common/trigger_rules.h"
#include "writer/drain/output.h"
#include "writer/drain/triggers/incident.h"

struct watch;

/* NULL if there is no memory. The rules must stay as they are until it is destroyed. */
struct watch *watch_create(const struct trigger_rules *rules, struct output *output,
                           incident_handler *handle, void *context);
void watch_destroy(struct watch *watch);

/* Reads every lane up to its head, and hands on what ended late. The heads were read after the
 * stamp `settled`, and before the clock's last anchor. */
void watch_read(struct watch *watch, const uint64_t *heads, uint64_t settled);

int64_t watch_time_of(struct watch *watch, uint64_t stamp);

/* Hands on those that were open for too long at `time`, once for each rule. */
void watch_find_open(struct watch *watch, int64_t time);

/* How many requests it has lost sight of since the last call. */
uint64_t watch_take_forgotten(struct watch *watch);

#endif

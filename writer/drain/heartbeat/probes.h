/* What /proc and the cgroup say of the host. */
#ifndef WRITER_DRAIN_HEARTBEAT_PROBES_H
#define WRITER_DRAIN_HEARTBEAT_PROBES_H

#include "writer/drain/heartbeat/activity.h"
#include "writer/drain/heartbeat/cgroup.h"
#include "writer/drain/job.h"

/* Descriptors, opened early in case the host changes its root. -1: none. */
struct probes {
    int process; /* its directory in /proc */
    int status;
    struct cgroup cgroup;
    struct activity activity;
};

struct host_status {
    int64_t values[STATUS_VALUE_COUNT];
    char name[16]; /* of the main thread; empty unless it is plain */
};

/* They serve one host after another. */
void probes_init(struct probes *probes);
void probes_release(struct probes *probes);

void probes_open(struct probes *probes, const struct drain_job *job);
void probes_close(struct probes *probes);

/* `tid` is a thread to ask if the main one has ended, or 0. */
void probes_read_status(const struct probes *probes, int32_t tid, struct host_status *host);

/* The same from a terminated copy of /proc/PID/status. */
void probes_parse_status(const struct probes *probes, const char *status, struct host_status *host);

/* Adds what the two above leave unknown: all from STATUS_USER on. */
void probes_read_activity(struct probes *probes, struct host_status *host);

/* Follows the context switches of a lane's thread, where the process's total cannot be had. */
void probes_count_switches(struct probes *probes, uint32_t lane, uint32_t serial, int32_t tid);

/* Terminated. Returns its length; 0 if the thread is gone. */
size_t probes_read_thread_name(const struct probes *probes, int32_t tid, char *name,
                               size_t capacity);

/* Unknown if the thread is gone. */
struct core_usage probes_read_usage(const struct probes *probes, int32_t tid);

/* False once the process has begun to exit. One that executes another program lives on. */
bool probes_process_lives(const struct probes *probes);

#endif

#include "writer/drain/heartbeat/probes.h"

#include "writer/core/common/clock.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* /proc may be of another pid namespace, where the number is somebody else's. */
static int open_process(int pid)
{
    char path[32] = "";
    if (readlink("/proc/self", path, sizeof path - 1) <= 0 || strtol(path, NULL, 10) != getpid())
        return -1;
    snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void probes_init(struct probes *probes)
{
    cgroup_init(&probes->cgroup);
}

void probes_release(struct probes *probes)
{
    cgroup_close(&probes->cgroup);
}

/* Trades a descriptor for one of `path` in a copy of its mount that is attached nowhere, so that
 * the mount is not busy. That takes the privilege that unmounting takes. */
static int detach(int descriptor, const char *root, const char *path, int flags)
{
    const int copy =
        descriptor < 0 || may_be_filtered()
            ? -1
            : (int)system_call(SYS_open_tree, root[0] != '\0' ? AT_FDCWD : descriptor, (long)root,
                               OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH, 0);
    if (copy < 0)
        return descriptor;
    char link[64];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d%s", copy, path);
    const int detached = open(link, flags | O_CLOEXEC);
    close(copy);
    if (detached < 0)
        return descriptor;
    close(descriptor);
    return detached;
}

void probes_open(struct probes *probes, const struct drain_job *job)
{
    probes->process = job_is_in_host(job) ? open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC)
                                          : open_process(job->host.pid);
    cgroup_follow(&probes->cgroup, probes->process);
    activity_begin(&probes->activity, job_is_in_host(job));
    if (job_is_in_host(job)) {
        probes->cgroup.throttling = detach(probes->cgroup.throttling, "", "", O_RDONLY);
        probes->process = detach(probes->process, "/proc", "/self", O_PATH);
        probes->cgroup.files.usage = detach(probes->cgroup.files.usage, "", "", O_RDONLY);
        probes->cgroup.files.limit = detach(probes->cgroup.files.limit, "", "", O_RDONLY);
    }
    probes->status = openat(probes->process, "status", O_RDONLY | O_CLOEXEC);
}

void probes_close(struct probes *probes)
{
    close_if_open(probes->process);
    close_if_open(probes->status);
}

static size_t read_of_thread(const struct probes *probes, int32_t tid, const char *file, char *text,
                             size_t capacity)
{
    char path[40];
    snprintf(path, sizeof path, "task/%d/%s", (int)tid, file);
    return read_text_file(probes->process, path, text, capacity);
}

static int64_t status_bytes(const char *status, const char *field)
{
    const int64_t kibibytes = number_after(status, field);
    return kibibytes < 0 || kibibytes > INT64_MAX / 1024 ? -1 : kibibytes * 1024;
}

static void read_name(const char *status, struct host_status *host)
{
    static const char name_field[] = "Name:\t";
    memset(host->name, 0, sizeof host->name);
    if (strncmp(status, name_field, strlen(name_field)) != 0)
        return;
    const char *name = status + strlen(name_field);
    const size_t size = strcspn(name, "\\\n"); /* a backslash begins an escape */
    if (size < sizeof host->name && name[size] == '\n')
        memcpy(host->name, name, size);
}

void probes_read_status(const struct probes *probes, int32_t tid, struct host_status *host)
{
    char status[8192];
    read_text(probes->status, status, sizeof status);
    if (status_bytes(status, "\nVmRSS:") < 0 && tid != 0)
        read_of_thread(probes, tid, "status", status, sizeof status);
    probes_parse_status(probes, status, host);
}

void probes_parse_status(const struct probes *probes, const char *status, struct host_status *host)
{
    int64_t *values = host->values;
    read_name(status, host);
    values[STATUS_TIME] = clock_ns(CLOCK_MONOTONIC);
    values[STATUS_WALL_TIME] = clock_ns(CLOCK_REALTIME);
    values[STATUS_RESIDENT] = status_bytes(status, "\nVmRSS:");
    values[STATUS_PEAK_RESIDENT] = status_bytes(status, "\nVmHWM:");
    values[STATUS_CGROUP_USAGE] = cgroup_read(probes->cgroup.files.usage);
    values[STATUS_CGROUP_LIMIT] = cgroup_read(probes->cgroup.files.limit);
    const int64_t anonymous = status_bytes(status, "\nRssAnon:");
    values[STATUS_FILE_RESIDENT] = anonymous < 0 ? -1 : values[STATUS_RESIDENT] - anonymous;
    for (unsigned i = STATUS_USER; i < STATUS_VALUE_COUNT; i++)
        values[i] = -1;
}

void probes_read_activity(struct probes *probes, struct host_status *host)
{
    activity_read(&probes->activity, probes->process, host->values);
    char text[1024];
    read_text(probes->cgroup.throttling, text, sizeof text);
    const struct throttling throttling = cgroup_parse_throttling(text);
    host->values[STATUS_THROTTLED] = throttling.dur;
    host->values[STATUS_THROTTLED_PERIODS] = throttling.periods;
}

void probes_count_switches(struct probes *probes, uint32_t lane, uint32_t serial, int32_t tid)
{
    char status[8192];
    if (!probes->activity.is_in_host &&
        read_of_thread(probes, tid, "status", status, sizeof status) > 0)
        activity_see_thread(&probes->activity, lane, serial, status);
}

size_t probes_read_thread_name(const struct probes *probes, int32_t tid, char *name,
                               size_t capacity)
{
    const size_t size = read_of_thread(probes, tid, "comm", name, capacity);
    return size > 0 ? size - 1 : 0;
}

struct core_usage probes_read_usage(const struct probes *probes, int32_t tid)
{
    char text[64];
    read_of_thread(probes, tid, "schedstat", text, sizeof text);
    return parse_schedstat(text);
}

bool probes_process_lives(const struct probes *probes)
{
    return task_lives(probes->process, ".");
}

#include "writer/drain/heartbeat/cgroup.h"

#include "writer/core/common/clock.h"
#include "writer/core/common/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct hierarchy {
    const char *marker; /* in /proc/self/cgroup, before the path */
    const char *mount;
    const char *usage;
    const char *limit;
};

/* Each list ends with version 2, which counts only for a controller that version 1 does not have.
 */
static const struct hierarchy memory_hierarchies[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.usage_in_bytes", "memory.limit_in_bytes"},
    {"\n0::", "/sys/fs/cgroup", "memory.current", "memory.max"},
    {0},
};

static const struct hierarchy cpu_hierarchies[] = {
    {":cpu,cpuacct:", "/sys/fs/cgroup/cpu", "cpu.stat", "cpu.cfs_quota_us"},
    {":cpuacct,cpu:", "/sys/fs/cgroup/cpu", "cpu.stat", "cpu.cfs_quota_us"},
    {":cpu:", "/sys/fs/cgroup/cpu", "cpu.stat", "cpu.cfs_quota_us"},
    {"\n0::", "/sys/fs/cgroup", "cpu.stat", "cpu.max"},
    {0},
};

struct throttling cgroup_parse_throttling(const char *text)
{
    const int64_t microseconds = number_after(text, "\nthrottled_usec ");
    return (struct throttling){microseconds >= 0 && microseconds < INT64_MAX / 1000
                                   ? microseconds * 1000
                                   : number_after(text, "\nthrottled_time "),
                               number_after(text, "\nnr_throttled ")};
}

int64_t cgroup_read(int descriptor)
{
    char text[32];
    char *end = NULL;
    read_text(descriptor, text, sizeof text);
    const int64_t bytes = strtoll(text, &end, 10);
    /* Version 2 spells no limit "max", version 1 as nearly 2^63. */
    return end == text || bytes > INT64_MAX / 2 ? -1 : bytes;
}

static int open_in(const struct hierarchy *hierarchy, const char *group, const char *file)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s%s/%s", hierarchy->mount, group, file) < PATH_MAX
               ? open(path, O_RDONLY | O_CLOEXEC)
               : -1;
}

/* In a container the path may not exist, and the mount's root is the container's own cgroup. */
static struct cgroup_files find_tightest(const struct hierarchy *hierarchy, char *group)
{
    struct cgroup_files best = {-1, -1};
    uint64_t best_limit = 0;
    for (char *end = strchr(group, '\0'); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        const int limit = open_in(hierarchy, group, hierarchy->limit);
        const uint64_t bytes = (uint64_t)cgroup_read(limit);
        if (limit >= 0 && (best.limit < 0 || bytes < best_limit)) {
            close_if_open(best.usage);
            close_if_open(best.limit);
            best = (struct cgroup_files){open_in(hierarchy, group, hierarchy->usage), limit};
            best_limit = bytes;
        } else {
            close_if_open(limit);
        }
    }
    return best;
}

static struct cgroup_files find(const struct cgroup *cgroup, const struct hierarchy *hierarchies)
{
    char text[sizeof cgroup->membership];
    memcpy(text, cgroup->membership, strlen(cgroup->membership) + 1);
    for (size_t i = 0; hierarchies[i].marker != NULL; i++) {
        char *group = strstr(text, hierarchies[i].marker);
        if (group != NULL) {
            group += strlen(hierarchies[i].marker);
            group[strcspn(group, "\n")] = '\0';
            return find_tightest(&hierarchies[i], group);
        }
    }
    return (struct cgroup_files){-1, -1};
}

void cgroup_init(struct cgroup *cgroup)
{
    cgroup->files = (struct cgroup_files){-1, -1};
    cgroup->throttling = -1;
    cgroup->has_quota = false;
    cgroup->membership[0] = '\0';
}

void cgroup_close(struct cgroup *cgroup)
{
    close_if_open(cgroup->files.usage);
    close_if_open(cgroup->files.limit);
    close_if_open(cgroup->throttling);
    cgroup_init(cgroup);
}

void cgroup_follow(struct cgroup *cgroup, int process)
{
    char text[sizeof cgroup->membership] = "\n";
    const size_t size = read_text_file(process, "cgroup", text + 1, sizeof text - 1);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (strcmp(text, cgroup->membership) == 0 && now - cgroup->found_at < NS_PER_SECOND)
        return;
    cgroup_close(cgroup);
    memcpy(cgroup->membership, text, size + 2);
    cgroup->found_at = now;
    cgroup->files = find(cgroup, memory_hierarchies);
    const struct cgroup_files cpu = find(cgroup, cpu_hierarchies);
    cgroup->throttling = cpu.usage;
    cgroup->has_quota = cgroup_read(cpu.limit) >= 0;
    close_if_open(cpu.limit);
}

#include "analyzer/collector/cpu_quota.h"

#include "writer/core/common/system.h"
#include "writer/drain/heartbeat/cgroup.h"

#include <fcntl.h>

bool cpu_quota_applies(void)
{
    const int self = open("/proc/self", O_PATH | O_CLOEXEC);
    struct cgroup cgroup;
    cgroup_init(&cgroup);
    cgroup_follow(&cgroup, self);
    const bool applies = cgroup.has_quota;
    cgroup_close(&cgroup);
    close_if_open(self);
    return applies;
}

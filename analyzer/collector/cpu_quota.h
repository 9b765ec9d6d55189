/* What the drain knows of cgroups, for those that may not include it. */
#ifndef ANALYZER_COLLECTOR_CPU_QUOTA_H
#define ANALYZER_COLLECTOR_CPU_QUOTA_H

#include <stdbool.h>

/* Whether this process's cgroup has one, or any above it. */
bool cpu_quota_applies(void);

#endif

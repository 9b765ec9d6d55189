/* Waiting for any of several bells, which takes futex_waitv from Linux 5.16. */
#ifndef ANALYZER_COLLECTOR_BELLS_H
#define ANALYZER_COLLECTOR_BELLS_H

#include "writer/core/common/system.h"

enum {
    MAX_BELLS = 128
};

struct awaited_bell {
    struct bell *bell;
    uint32_t count;
};

bool bells_can_be_awaited_together(void);

/* Until CLOCK_MONOTONIC reaches the deadline. Where the kernel cannot, only for the first bell. */
void bells_wait(const struct awaited_bell *bells, size_t count, int64_t deadline);

#endif

#include "analyzer/collector/bells.h"

#include "writer/core/common/clock.h"

#include <errno.h>

enum {
    FUTEX_WAIT_ON_SEVERAL = 449, /* on every processor; older headers lack it, and its struct */
    WORD_OF_32_BITS = 2,
};

struct awaited_word {
    uint64_t value;
    uint64_t address;
    uint32_t flags;
    uint32_t reserved;
};

bool bells_can_be_awaited_together(void)
{
    return syscall(FUTEX_WAIT_ON_SEVERAL, NULL, 0, 0, NULL, 0) != 0 && errno == EINVAL;
}

void bells_wait(const struct awaited_bell *bells, size_t count, int64_t deadline)
{
    const int64_t left = deadline - clock_ns(CLOCK_MONOTONIC);
    if (left <= 0)
        return;
    struct awaited_word words[MAX_BELLS];
    for (size_t i = 0; i < count; i++) {
        atomic_store(&bells[i].bell->has_sleepers, 1); /* as bell_wait() does */
        words[i] = (struct awaited_word){bells[i].count, (uintptr_t)&bells[i].bell->rings,
                                         WORD_OF_32_BITS, 0};
    }
    const struct timespec end = {deadline / NS_PER_SECOND, deadline % NS_PER_SECOND};
    if (syscall(FUTEX_WAIT_ON_SEVERAL, words, count, 0, &end, CLOCK_MONOTONIC) < 0 &&
        (errno == ENOSYS || errno == EPERM))
        bell_wait(bells[0].bell, bells[0].count, left);
}

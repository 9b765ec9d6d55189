#include "writer/core/common/clock.h"

#include "format/chunk.h"
#include "writer/core/common/system.h"

#include <fcntl.h>
#include <string.h>

bool kernel_trusts_cycles(void)
{
    char source[32];
    read_text_file(AT_FDCWD, "/sys/devices/system/clocksource/clocksource0/current_clocksource",
                   source, sizeof source);
    return strcmp(source, CYCLE_CLOCK_SOURCE) == 0;
}

struct clock_anchor clock_anchor_now(bool uses_cycles)
{
    if (!uses_cycles) {
        const uint64_t now = stamp_now(false);
        return (struct clock_anchor){now, now / TICK_NS};
    }
    /* The tightest of a few tries, since an interrupt may fall between the two clocks. */
    struct clock_anchor best = {0};
    uint64_t best_spread = UINT64_MAX;
    for (int try = 0; try < 3; try++) {
        cycles_fence();
        const uint64_t before = cycles_now();
        const uint64_t now = stamp_now(false);
        cycles_fence();
        const uint64_t spread = cycles_now() - before;
        if (spread <= best_spread) {
            best_spread = spread;
            best = (struct clock_anchor){before + spread / 2, now / TICK_NS};
        }
    }
    return best;
}

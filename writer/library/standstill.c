#include "writer/library/standstill.h"

#include "writer/core/common/clock.h"
#include "writer/library/crashes/actions.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    NAP_NS = 100 * NS_PER_MS,
    MAX_NAPS = 300, /* a host may outlive its crash, or only look as if it had one */
    CALM_NAPS = 10, /* a test may put our static data back before the rest */
};

/* Never written by us. The pages of .bss that follow the file's last one are anonymous. */
static volatile uint64_t untouched[(64 << 10) / sizeof(uint64_t) + 1];

/* A mapping of /dev/zero keeps /dev busy, but a filter may kill for memfd_create, and the limit on
 * file sizes for ftruncate. */
static int open_zeros(size_t size)
{
    struct rlimit limit;
    if (may_be_filtered() || getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size)
        return open("/dev/zero", O_RDONLY | O_CLOEXEC);
    const int file = memfd_create("passtrace-stack", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)size) == 0)
        return file;
    close(file);
    return -1;
}

void *standstill_map_stack(size_t size)
{
    const int zeros = open_zeros(size);
    void *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, zeros, 0);
    close_if_open(zeros);
    if (stack == MAP_FAILED)
        return NULL;
    mprotect(stack, whole_pages(1), PROT_NONE);
    return stack;
}

static bool is_overwritten(void)
{
    return untouched[sizeof untouched / sizeof *untouched - 1] != 0;
}

static bool has_entered_last_handler(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        const struct signal_action action = swap_signal_action(fatal[i], NULL);
        if (action_was_reset(&action))
            return true;
    }
    return false;
}

/* Nothing here calls the C library, whose data may be under test too. A host that rings is at work
 * in our code, and may be waiting for us. */
void standstill_wait(struct bell *bell, uint32_t count, int64_t timeout_ns, unsigned *naps)
{
    bell_wait(bell, count, timeout_ns);
    for (int calm = is_overwritten() ? 0 : CALM_NAPS; calm < CALM_NAPS;
         calm = is_overwritten() ? 0 : calm + 1)
        bell_wait(bell, bell_count(bell), NAP_NS);
    while (timeout_ns > 0 && bell_count(bell) == count) {
        *naps = has_entered_last_handler() ? *naps + 1 : 0;
        if (*naps == 0 || *naps > MAX_NAPS)
            break;
        bell_wait(bell, count, NAP_NS);
    }
}

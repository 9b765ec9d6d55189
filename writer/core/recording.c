#include "writer/core/recording.h"

#include "format/buffer.h"

#include <errno.h>
#include <sys/mman.h>

static struct recording never_started;
struct recording *_Atomic recording_pages = &never_started;
THREAD_LOCAL bool inside_writer;

int recording_prepare(void)
{
    if (the_recording() != &never_started)
        return 0;
    struct recording *pages = pages_map(sizeof *pages);
    if (pages == NULL)
        return -ENOMEM;
    madvise(pages, sizeof *pages, MADV_WIPEONFORK);
    atomic_store_explicit(&recording_pages, pages, memory_order_relaxed); /* see the_recording() */
    return 0;
}

void count_loss(enum loss_cause cause, uint64_t count)
{
    /* Relaxed: a running total, which orders nothing. */
    if (current_generation() != 0)
        atomic_fetch_add_explicit(&the_recording()->header->losses[cause], count,
                                  memory_order_relaxed);
}

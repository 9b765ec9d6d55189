#include "writer/preload/allocators/call.h"

THREAD_LOCAL struct pending_new pending_new;

void release_prepare(struct pending_release *release, uintptr_t block)
{
    const bool is_sample = block != 0 && !preload_settings.has_only_exact_blocks &&
                           sample_take(0, block, &release->sample);
    release->is_wanted = is_sample || (block != 0 && preload_settings.alloc_mode != ALLOC_SAMPLED);
    if (!release->is_wanted)
        return;
    if (producer.ring == NULL)
        producer_join();
    cycles_fence(); /* see producer_try_block() */
    release->event = (struct event){.tag = TAG_FREE,
                                    .stamp = stamp_now(producer.uses_cycles),
                                    .operands = {block},
                                    .outlasts_pause = is_sample};
    producer.held_stamp = release->event.stamp;
}

void release_settle(const struct pending_release *release, bool has_happened)
{
    if (release->is_wanted && has_happened)
        producer_emit(&release->event);
    else if (release->is_wanted && release->event.outlasts_pause)
        sample_put_back(&release->sample);
    producer.held_stamp = 0;
}

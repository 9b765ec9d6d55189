/* What `passtrace ctl` changes in the preload library. A hook that is turned off this way rests: it
 * records nothing, but looks whether it is wanted again, since there may be no thread to tell it.
 */
#include "writer/library/retuning.h"
#include "writer/preload/preload.h"
#include "writer/preload/sampling/sampling.h"
#include "writer/preload/waits/waiting.h"

/* As it started. */
static enum alloc_mode first_mode;
static bool had_waits;

void preload_read_tuning(struct tuning *tuning)
{
    first_mode = preload_settings.alloc_mode;
    had_waits = preload_settings.shortest_wait != 0;
    tuning->of[TUNING_ALLOC_MODE] = first_mode;
    tuning->of[TUNING_SAMPLE_BYTES] = (int64_t)preload_settings.sample_bytes;
    tuning->of[TUNING_CPU_HZ] = (int64_t)preload_settings.cpu_hz;
    tuning->of[TUNING_SHORTEST_WAIT] = preload_settings.shortest_wait;
}

enum tuning_bar preload_tuning_bar(enum tuning_value setting)
{
    if (setting == TUNING_CPU_HZ) {
        if (preload_settings.cpu_hz == 0)
            return BAR_STARTED_OFF;
        return sampling_has_given_way() ? BAR_SAMPLER_GAVE_WAY : BAR_NONE;
    }
    if (preload_settings.has_sanitizer)
        return BAR_SANITIZER;
    return setting != TUNING_SHORTEST_WAIT && first_mode == ALLOC_OFF ? BAR_STARTED_OFF : BAR_NONE;
}

bool preload_keeps_watch(void)
{
    return had_waits && preload_tuning_bar(TUNING_CPU_HZ) == BAR_NONE;
}

/* At rest the mode is `sampled`, so that the blocks which were sampled are still seen to go. */
static void retune_allocations(enum alloc_mode mode)
{
    const bool rests = mode == ALLOC_OFF;
    int from = rests ? PRELOAD_COUNTING : PRELOAD_RESTING; /* an idle one stays so */
    preload_settings.unsampled_below = mode == ALLOC_SAMPLED ? preload_settings.sample_bytes : 0;
    preload_settings.allocations_rest = rests;
    if (rests)
        atomic_compare_exchange_strong(&preload_state, &from, PRELOAD_RESTING);
    if (rests || mode == ALLOC_SAMPLED)
        preload_settings.has_only_exact_blocks = false;
    preload_settings.alloc_mode = rests ? ALLOC_SAMPLED : mode;
    if (!rests)
        atomic_compare_exchange_strong(&preload_state, &from, PRELOAD_COUNTING);
}

void preload_retune(const struct tuning *tuning)
{
    const bool is_paused = tuning->of[TUNING_PAUSED] != 0;
    preload_settings.sample_bytes = (uint64_t)tuning->of[TUNING_SAMPLE_BYTES];
    if (first_mode != ALLOC_OFF)
        retune_allocations(is_paused ? ALLOC_OFF : (enum alloc_mode)tuning->of[TUNING_ALLOC_MODE]);

    if (tuning->of[TUNING_CPU_HZ] != 0)
        preload_settings.cpu_hz = (uint64_t)tuning->of[TUNING_CPU_HZ];
    preload_settings.sampler_rests = is_paused || tuning->of[TUNING_CPU_HZ] == 0;

    const int64_t shortest_wait = tuning->of[TUNING_SHORTEST_WAIT];
    had_waits |= shortest_wait != 0;
    if (shortest_wait != 0 && !is_paused)
        waits_set_shortest(shortest_wait);
    else
        waits_set_shortest(had_waits && atomic_load(&the_recording()->is_collected) ? WAITS_REST
                                                                                    : 0);
}

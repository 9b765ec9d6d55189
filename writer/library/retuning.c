#include "writer/library/retuning.h"

#include "writer/core/definitions.h"
#include "writer/core/recording.h"

#include <errno.h>
#include <string.h>

static _Atomic bool wants_recording;
static struct tuning current; /* changed only by whoever has set `is_retuning`, or by a start */
static struct tuning launched;
static bool has_preload;

__attribute__((weak)) void preload_read_tuning(struct tuning *tuning)
{
    (void)tuning;
}

__attribute__((weak)) enum tuning_bar preload_tuning_bar(enum tuning_value setting)
{
    (void)setting;
    return BAR_NO_PRELOAD;
}

__attribute__((weak)) void preload_retune(const struct tuning *tuning)
{
    (void)tuning;
}

__attribute__((weak)) bool preload_keeps_watch(void)
{
    return false;
}

/* The public calls may be turned off only if something else will notice a resume. */
static void update_flag(void)
{
    const struct recording *recording = the_recording();
    const bool is_off = current_pause() == PAUSE_FROM_START &&
                        (!atomic_load(&recording->is_collected) || preload_keeps_watch());
    /* Relaxed: only a hint. */
    if (atomic_load(&wants_recording) && !is_off)
        __atomic_fetch_or(&passtrace_recording, WANTS_EVENTS, __ATOMIC_RELAXED);
    else
        __atomic_fetch_and(&passtrace_recording, ~WANTS_EVENTS, __ATOMIC_RELAXED);
}

bool recording_is_wanted(void)
{
    return atomic_load(&wants_recording);
}

void recording_set_wanted(bool is_wanted)
{
    atomic_store(&wants_recording, is_wanted);
    update_flag();
}

void retuning_prepare(const struct settings *settings)
{
    if (has_preload && settings->alloc_mode != ALLOC_EXPLICIT)
        return;
    has_preload = settings->alloc_mode != ALLOC_EXPLICIT;
    launched = (struct tuning){0};
    if (has_preload)
        preload_read_tuning(&launched);
    current = launched;
    current.of[TUNING_PAUSED] = settings->starts_paused;
}

static enum tuning_bar bar_of(enum tuning_value setting)
{
    if (setting == TUNING_PAUSED)
        return BAR_NONE;
    return has_preload ? preload_tuning_bar(setting) : BAR_NO_PRELOAD;
}

static void post_bars(void)
{
    for (enum tuning_value setting = TUNING_PAUSED; setting < TUNING_VALUE_COUNT; setting++)
        atomic_store(&the_control()->tuning.bars[setting], (uint8_t)bar_of(setting));
}

void retuning_begin(void)
{
    struct recording *recording = the_recording();
    struct ring_control *control = the_control();
    current.of[TUNING_SERIAL] = 0;
    current.of[TUNING_TIME] = launched.of[TUNING_TIME] = control->start_time;
    /* In the log, which outlasts a kill. The drain writes the later ones. */
    if (memcmp(&current, &launched, sizeof current) != 0)
        definitions_append(&(struct record){
            .kind = RECORD_TUNING, .values = current.of, .value_count = TUNING_VALUE_COUNT});
    post_bars();
    const uint64_t seal = tuning_post(&control->tuning, &current);
    atomic_store(&recording->tuning_seal, seal);
    atomic_store(&control->tuning.followed, seal);
    const bool is_paused = current.of[TUNING_PAUSED] != 0;
    atomic_store(&recording->has_started_paused, is_paused);
    atomic_store(&recording->pause, is_paused ? PAUSE_FROM_START : PAUSE_NONE);
    if (has_preload)
        preload_retune(&current);
}

/* The drain has checked it, but anybody who can write the ring file could have posted it. */
static void apply(const struct tuning *posted)
{
    for (enum tuning_value setting = TUNING_PAUSED; setting < TUNING_VALUE_COUNT; setting++) {
        if (bar_of(setting) == BAR_NONE && tuning_allows(setting, posted->of[setting]))
            current.of[setting] = posted->of[setting];
    }
    if (current.of[TUNING_PAUSED] == 0)
        atomic_store(&the_recording()->pause, PAUSE_NONE);
    else if (current_pause() == PAUSE_NONE)
        atomic_store(&the_recording()->pause, PAUSE_MIDWAY);
    if (has_preload)
        preload_retune(&current);
    update_flag();
}

void retuning_follow(void)
{
    struct recording *recording = the_recording();
    /* After a stop, a seccomp filter may forbid any call. */
    if (current_generation() == 0 || atomic_load(&recording->is_retuning))
        return;
    const int saved_errno = errno;
    sigset_t before;
    block_outside_signals(&before); /* a handler that left by longjmp would keep the turn */
    /* Again, since whoever came meanwhile with a later one did not wait. */
    while (tuning_has_changed() && !atomic_exchange(&recording->is_retuning, true)) {
        struct tuning_board *board = &the_control()->tuning;
        const uint64_t seal = atomic_load(&board->seal);
        struct tuning posted;
        const bool is_whole = tuning_read(board, seal, &posted);
        if (is_whole) {
            apply(&posted);
            atomic_store(&board->followed, seal);
        }
        atomic_store(&recording->tuning_seal, seal);
        atomic_store(&recording->is_retuning, false);
        if (!is_whole)
            break; /* a stream of stray bytes must not hold the thread */
    }
    restore_signals(&before);
    errno = saved_errno;
}

void retuning_forget_after_fork(void)
{
    struct tuning running = current;
    running.of[TUNING_PAUSED] = 0;
    if (has_preload && current.of[TUNING_PAUSED] != 0)
        preload_retune(&running);
    update_flag();
}

void retuning_lose_sampler(void)
{
    if (current_generation() != 0)
        post_bars();
    update_flag();
}

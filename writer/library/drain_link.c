#include "writer/library/drain_link.h"

#include "writer/core/collector_link.h"
#include "writer/core/common/clock.h"
#include "writer/core/common/path_pattern.h"
#include "writer/core/facts.h"
#include "writer/core/regions.h"
#include "writer/library/drain_thread.h"

#include <errno.h>

static int64_t clock_offset; /* in a time namespace of its own */

int drain_link_open(const struct settings *settings, uint32_t generation, bool may_start_thread,
                    bool *is_told)
{
    struct recording *recording = the_recording();
    if (atomic_load(&recording->regions_known) != 0)
        regions_end(); /* of a recording that was left for the exit to unmap */
    atomic_store(&recording->process, getpid());
    atomic_store(&recording->blocks_when_full, settings->blocks_when_full);
    atomic_store(&recording->last_thread_serial, 0);
    atomic_store(&recording->stalled_at, 0);
    atomic_store(&recording->is_collected, true);
    regions_begin(generation);
    const int64_t before = clock_ns(CLOCK_MONOTONIC);
    int error = collector_attach(settings, facts_program(), is_told);
    if (error == NO_COLLECTOR && !may_start_thread) {
        *is_told = true;
        error = -ECONNREFUSED;
    } else if (error == NO_COLLECTOR) {
        atomic_store(&recording->is_collected, false);
        error = drain_thread_start(settings);
    }
    if (error != 0) {
        regions_end();
        return error;
    }
    atomic_store(&recording->uses_cycles, the_control()->uses_cycles != 0);
    const int64_t start = the_control()->start_time;
    const int64_t after = clock_ns(CLOCK_MONOTONIC);
    clock_offset = start >= before && start <= after ? 0 : start - after;
    return 0;
}

int64_t drain_link_time(void)
{
    return clock_ns(CLOCK_MONOTONIC) + clock_offset;
}

int drain_link_flush(void)
{
    if (current_generation() == 0)
        return 0;
    await_answer(REQUEST_FLUSH, ask_drain(REQUEST_FLUSH));
    return atomic_load(&the_control()->write_error);
}

/* Waiting for a collector costs a short process more than all else. Of one thread, /proc has only
 * one file to look at, which the host can copy. */
static bool copy_own_status(void)
{
    struct ring_control *control = the_control();
    const size_t capacity = sizeof control->own_status;
    const size_t size =
        atomic_load(&the_recording()->is_collected) &&
                atomic_load(&the_recording()->last_thread_serial) <= 1
            ? read_text_file(AT_FDCWD, "/proc/self/status", control->own_status, capacity)
            : 0;
    if (size == 0 || size + 1 == capacity)
        control->own_status[0] = '\0';
    return control->own_status[0] != '\0';
}

void drain_link_last_look(void)
{
    if (copy_own_status())
        atomic_fetch_add(&the_control()->asked[REQUEST_LOOK], 1);
    else
        await_answer(REQUEST_LOOK, ask_drain(REQUEST_LOOK));
}

int drain_link_close(bool process_ends)
{
    struct ring_control *control = the_control();
    const bool is_copied = copy_own_status();
    const uint32_t look = atomic_fetch_add(&control->asked[REQUEST_LOOK], 1) + 1;
    const uint32_t stop = ask_drain(REQUEST_STOP);
    if (!atomic_load(&the_recording()->is_collected))
        drain_thread_await_close();
    else if (!process_ends)
        await_answer(REQUEST_STOP, stop);
    else if (!is_copied)
        await_answer(REQUEST_LOOK, look);
    const int error = atomic_load(&control->write_error);
    if (!process_ends || !atomic_load(&the_recording()->is_collected))
        regions_end();
    return error;
}

/* No bell: waking the drain takes a system call, and may cost this thread its core. */
void drain_link_trigger(uint32_t reason)
{
    if (current_generation() == 0)
        return;
    struct ring_control *control = the_control();
    uint64_t none = 0;
    recording_has_news();
    if (!atomic_compare_exchange_strong(&control->trigger, &none,
                                        trigger_word(reason, drain_link_time())))
        atomic_fetch_add(&control->further_triggers, 1);
}

/* The file is made here, with the host's rights and not the collector's. */
static int give_collector_a_file(const char *pattern, char path[PATH_MAX])
{
    const int file =
        path_pattern_create_file(pattern, (struct path_owner){getpid(), facts_program()}, path);
    if (file < 0)
        return file;
    const int error = collector_snapshot(file);
    close(file);
    return error == NO_COLLECTOR ? -ECONNREFUSED : error;
}

int drain_link_snapshot(const char *pattern)
{
    static char path[PATH_MAX];
    path[0] = '\0';
    /* Asked first, since a collector begins as soon as it has the file. */
    const uint32_t ticket = atomic_fetch_add(&the_control()->asked[REQUEST_SNAPSHOT], 1) + 1;
    int error = 0;
    if (atomic_load(&the_recording()->is_collected))
        error = give_collector_a_file(pattern, path);
    else
        drain_thread_aim_snapshot(pattern, path);
    bell_ring(&the_control()->work);
    if (error == 0)
        error = await_answer(REQUEST_SNAPSHOT, ticket) ? atomic_load(&the_control()->snapshot_error)
                                                       : -ECONNRESET;
    if (error != 0 && path[0] != '\0')
        unlink(path);
    return error;
}

#include "writer/library/keeper.h"

#include "writer/core/clock.h"
#include "writer/core/recording.h"
#include "writer/library/drain_thread.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static pthread_t keeper;
static _Atomic pid_t keeper_process; /* set while `keeper` has not been joined */
static _Atomic uint32_t kept_generation;
static _Atomic uint32_t abandoned_generation; /* one that the host has no thread left for */
static struct bell news;
static void (*finish)(int status);

static void *keep(void *unused)
{
    inside_writer = true;
    prctl(PR_SET_NAME, "passtrace-keep");
    bell_ring(&the_control()->work);
    for (;;) {
        const uint32_t count = bell_count(&news);
        if (current_generation() != atomic_load(&kept_generation))
            break;
        if (atomic_load(&abandoned_generation) == atomic_load(&kept_generation)) {
            finish(0);
            break;
        }
        bell_wait(&news, count, (int64_t)3600 * NS_PER_SECOND);
    }
    return unused;
}

bool keeper_is_waiting(void)
{
    const uint32_t generation = current_generation();
    return generation != 0 && atomic_load(&kept_generation) == generation;
}

void keeper_dismiss(void)
{
    bell_ring(&news);
}

void keeper_wait(void)
{
    const pid_t process = atomic_exchange(&keeper_process, 0);
    if (process != 0 && process == getpid() && !pthread_equal(keeper, pthread_self()))
        pthread_join(keeper, NULL);
}

void keeper_start(void (*end_recording)(int status))
{
    const uint32_t generation = current_generation();
    if (generation == 0 || atomic_exchange(&kept_generation, generation) == generation)
        return;
    const bool was_inside = inside_writer;
    inside_writer = true;
    keeper_wait();
    finish = end_recording;
    if (start_quiet_thread(&keeper, keep, 0) == 0)
        atomic_store(&keeper_process, getpid());
    else
        finish(-1);
    inside_writer = was_inside;
}

bool keeper_check_host(int stat_descriptor)
{
    enum {
        STATE_FIELD = 3,
        THREADS_FIELD = 20,
        OUR_THREADS = 2
    };
    const uint32_t generation = current_generation();
    if (!keeper_is_waiting())
        return false;
    char stat[1024];
    read_text(stat_descriptor, stat, sizeof stat);
    const char *threads = stat_field(stat, THREADS_FIELD);

    /* A main thread that has ended still counts, as a zombie. Without /proc there is no telling,
     * and a recording that ends early is better than a process that never does. */
    if (threads == NULL ||
        (*stat_field(stat, STATE_FIELD) == 'Z' && strtol(threads, NULL, 10) <= 1 + OUR_THREADS)) {
        atomic_store(&abandoned_generation, generation);
        bell_ring(&news);
    }
    return true;
}

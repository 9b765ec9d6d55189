#include "writer/library/keeper.h"

#include "writer/core/clock.h"
#include "writer/core/recording.h"
#include "writer/library/lifecycle.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static pthread_t keeper;
static _Atomic pid_t keeper_process; /* set while `keeper` has not been joined */
static _Atomic uint32_t kept_generation;

static void *keep(void *unused)
{
    struct recording *recording = the_recording();
    inside_writer = true;
    prctl(PR_SET_NAME, "passtrace-keep");
    atomic_store(&recording->keeper_waiting, true);
    bell_ring(&recording->work);
    for (;;) {
        const uint32_t count = bell_count(&recording->keeper);
        if (current_generation() != atomic_load(&kept_generation))
            break;
        if (atomic_load(&recording->host_gone)) {
            lifecycle_exit(0);
            break;
        }
        bell_wait(&recording->keeper, count, (int64_t)3600 * NS_PER_SECOND);
    }
    return unused;
}

void keeper_wait(void)
{
    if (atomic_exchange(&keeper_process, 0) == getpid() && !pthread_equal(keeper, pthread_self()))
        pthread_join(keeper, NULL);
}

void keeper_start(void)
{
    const uint32_t generation = current_generation();
    if (generation == 0 || atomic_exchange(&kept_generation, generation) == generation)
        return;
    const bool was_inside = inside_writer;
    inside_writer = true;
    keeper_wait();
    if (start_quiet_thread(&keeper, keep) == 0)
        atomic_store(&keeper_process, getpid());
    else
        lifecycle_exit(-1);
    inside_writer = was_inside;
}

void keeper_check_host(int stat_descriptor)
{
    enum {
        FIELDS_FROM_STATE_TO_THREADS = 17,
        OUR_THREADS = 2
    };
    struct recording *recording = the_recording();
    if (!atomic_load(&recording->keeper_waiting))
        return;
    char stat[1024];
    read_text(stat_descriptor, stat, sizeof stat);
    const char *state = strrchr(stat, ')');
    const char *field = state == NULL ? NULL : state + 1;
    for (int i = 0; i < FIELDS_FROM_STATE_TO_THREADS && field != NULL; i++)
        field = strchr(field + 1, ' ');

    /* A main thread that has ended still counts, as a zombie. Without /proc there is no telling,
     * and a recording that ends early is better than a process that never does. */
    if (field == NULL || (state[2] == 'Z' && strtol(field, NULL, 10) <= 1 + OUR_THREADS)) {
        atomic_store(&recording->host_gone, true);
        bell_ring(&recording->keeper);
    }
}

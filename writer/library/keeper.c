#include "writer/library/keeper.h"

#include "writer/core/common/clock.h"
#include "writer/core/recording.h"
#include "writer/library/credentials.h"
#include "writer/library/host_threads.h"

#include <sys/prctl.h>
#include <unistd.h>

static pthread_t keeper;
static _Atomic pid_t keeper_process; /* set while `keeper` has not been joined */
static _Atomic uint32_t kept_generation;
static _Atomic uint32_t abandoned_generation; /* one that the host has no thread left for */
static struct bell news;
static _Atomic bool is_to_follow;
static struct bell followed;
static void (*finish)(int status);

static void *keep(void *unused)
{
    inside_writer = true;
    prctl(PR_SET_NAME, KEEPER_THREAD_NAME);
    credentials_enrol(-1);
    bell_ring(&followed);
    bell_ring(&the_control()->work);
    for (;;) {
        const uint32_t count = bell_count(&news);
        if (current_generation() != atomic_load(&kept_generation))
            break;
        if (atomic_load(&abandoned_generation) == atomic_load(&kept_generation)) {
            finish(0);
            break;
        }
        if (atomic_exchange(&is_to_follow, false)) {
            credentials_follow(true);
            bell_ring(&followed);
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
    const uint32_t count = bell_count(&followed);
    if (start_quiet_thread(&keeper, keep, NULL, 0) == 0) {
        atomic_store(&keeper_process, getpid());
        bell_wait(&followed, count, NS_PER_SECOND); /* whoever joins us may change ids next */
    } else {
        finish(-1);
    }
    inside_writer = was_inside;
}

void keeper_take_over(void)
{
    atomic_store(&abandoned_generation, current_generation());
    bell_ring(&news);
}

void keeper_follow_host(void)
{
    if (!keeper_is_waiting())
        return;
    const uint32_t count = bell_count(&followed);
    atomic_store(&is_to_follow, true);
    bell_ring(&news);
    bell_wait(&followed, count, NS_PER_SECOND);
}

#include "writer/library/drain_thread.h"

#include "writer/core/clock.h"
#include "writer/core/facts.h"
#include "writer/core/regions.h"
#include "writer/drain/drain.h"
#include "writer/library/keeper.h"

#include <errno.h>
#include <link.h>
#include <linux/close_range.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    STACK_BYTES = 256 << 10,
    KEEPER_CHECK_NS = 50 * NS_PER_MS,
    /* States, beside 0 for running and an -errno for a start that failed. */
    STARTING = 1,
    CLOSED = 2,
};

/* Its accesses are sequentially consistent, and each change of state is followed by the bell. */
static struct {
    pthread_t thread;
    pid_t process; /* set until the thread has been joined */
    _Atomic int state;
    struct bell changed;
    struct drain_job job;
    const char *_Atomic snapshot_pattern;
    char *snapshot_path;
} own;

int start_quiet_thread(pthread_t *thread, void *(*run)(void *), size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_size != 0)
        pthread_attr_setstacksize(&attributes, stack_size);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return -error;
}

static int add_thread_locals(struct dl_phdr_info *module, size_t size, void *total)
{
    (void)size;
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
    }
    return 0;
}

/* The host's thread-local data comes out of the stack. It is measured while loading, since in a
 * forked child the loader's lock may be held for good. */
static size_t thread_locals;

__attribute__((constructor)) static void measure_thread_locals(void)
{
    if (thread_locals == 0)
        dl_iterate_phdr(add_thread_locals, &thread_locals);
}

static void change_state(int state)
{
    atomic_store(&own.state, state);
    bell_ring(&own.changed);
}

static int await_change(int from)
{
    for (;;) {
        const uint32_t count = bell_count(&own.changed);
        const int state = atomic_load(&own.state);
        if (state != from)
            return state;
        bell_wait(&own.changed, count, NS_PER_SECOND);
    }
}

/* Gives the thread a descriptor table of its own, empty. 0 or -errno. */
static int leave_host_descriptors(void)
{
    long result = system_call(SYS_close_range, 0, UINT_MAX, CLOSE_RANGE_UNSHARE, 0);
    /* Fill the standard three, so that a stray message to one of them cannot land in a trace. */
    for (int standard = 0; result >= 0 && standard <= STDERR_FILENO; standard++)
        result = system_call(SYS_openat, AT_FDCWD, (long)"/", O_PATH, 0);
    return result < 0 ? (int)result : 0;
}

static int open_drain(struct drain **drain)
{
    int error = leave_host_descriptors();
    if (error != 0)
        return error;
    facts_read_command_line();
    own.job.directory = path_pattern_open_directory(own.job.settings->file, own.job.host);
    if (own.job.directory < 0)
        return own.job.directory;
    *drain = drain_create();
    error = *drain == NULL ? -ENOMEM : drain_open(*drain, &own.job);
    if (error == 0)
        drain_open_probes(*drain);
    return error;
}

static void serve(struct drain *drain)
{
    struct ring_control *control = drain_control(drain);
    const int stat = openat(drain_probes(drain)->process, "stat", O_RDONLY | O_CLOEXEC);
    for (uint32_t count = bell_count(&control->work); !drain_is_asked_to_stop(drain);
         count = bell_count(&control->work)) {
        const char *pattern = atomic_exchange(&own.snapshot_pattern, NULL);
        if (pattern != NULL)
            drain_begin_snapshot(
                drain, path_pattern_create_file(pattern, own.job.host, own.snapshot_path));
        const int64_t idle = drain_work(drain);
        const bool hurries = keeper_check_host(stat) && idle > KEEPER_CHECK_NS;
        bell_wait(&control->work, count, hurries ? KEEPER_CHECK_NS : idle);
    }
    drain_finish(drain, ENDING_STOPPED, -1);
    drain_close(drain);
}

/* Its other descriptors close when it ends. */
static void *run(void *unused)
{
    inside_writer = true;
    prctl(PR_SET_NAME, "passtrace-drain");
    struct drain *drain = NULL;
    const int error = open_drain(&drain);
    change_state(error);
    if (error == 0) {
        serve(drain);
        change_state(CLOSED);
    }
    if (drain != NULL)
        drain_destroy(drain);
    return unused;
}

int drain_thread_start(const struct settings *settings)
{
    drain_thread_join();
    own.job = (struct drain_job){.settings = settings,
                                 .host = {getpid(), facts_program()},
                                 .lend = regions_adopt,
                                 .front = &the_recording()->front};
    atomic_store(&own.snapshot_pattern, NULL);
    atomic_store(&own.state, STARTING);
    measure_thread_locals();
    int error = start_quiet_thread(&own.thread, run, whole_pages(STACK_BYTES + thread_locals));
    if (error == 0 && (error = await_change(STARTING)) != 0)
        pthread_join(own.thread, NULL);
    own.process = error == 0 ? getpid() : 0;
    return error;
}

void drain_thread_aim_snapshot(const char *pattern, char path[PATH_MAX])
{
    own.snapshot_path = path;
    atomic_store(&own.snapshot_pattern, pattern);
}

void drain_thread_await_close(void)
{
    await_change(0);
}

void drain_thread_join(void)
{
    if (own.process != 0 && atomic_load(&own.state) == CLOSED && own.process == getpid()) {
        pthread_join(own.thread, NULL);
        own.process = 0;
    }
}

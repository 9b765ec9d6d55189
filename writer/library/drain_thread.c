#include "writer/library/drain_thread.h"

#include "writer/core/common/clock.h"
#include "writer/core/facts.h"
#include "writer/core/regions.h"
#include "writer/drain/drain.h"
#include "writer/library/credentials.h"
#include "writer/library/directories.h"
#include "writer/library/host_threads.h"
#include "writer/library/keeper.h"
#include "writer/library/standstill.h"

#include <errno.h>
#include <link.h>
#include <linux/close_range.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    STACK_BYTES = 256 << 10,
    LOOK_NS = 250 * NS_PER_MS, /* between looks at the host, at least */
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
    _Atomic bool is_to_follow;
    bool was_refused;
    void *stack; /* kept for the next thread, and for a forked child's */
} own;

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

static int open_drain(struct drain **drain)
{
    /* A descriptor table of its own, empty. */
    int error = (int)system_call(SYS_close_range, 0, UINT_MAX, CLOSE_RANGE_UNSHARE, 0);
    if (error != 0)
        return error;
    own.was_refused = false;
    own.job.directory = path_pattern_open_directory(own.job.settings->file, own.job.host);
    if (own.job.directory < 0)
        return own.job.directory;
    /* It fills the standard three, so that no stray message to them can land in a trace. */
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++) {
        if (fcntl(own.job.directory, F_DUPFD, standard) < 0)
            return -errno;
    }
    facts_read_command_line();
    *drain = drain_create();
    error = *drain == NULL ? -ENOMEM : drain_open(*drain, &own.job);
    if (error == 0)
        drain_open_probes(*drain);
    return error;
}

/* Without /proc there is no telling, and a recording that ends early is better than a process that
 * never does. */
static void end_with_host(struct drain *drain)
{
    int status = 0;
    const enum host_life life = host_threads_life(drain_probes(drain)->process, &status);
    if (life == HOST_UNKNOWN && host_threads_main_has_ended())
        keeper_start(recording_hooks.end_recording);
    if (life != HOST_LIVES && status == 0 && keeper_is_waiting()) {
        keeper_take_over();
    } else if (life == HOST_ENDED) {
        /* It left by the system call, so no exit handler is due. */
        drain_finish(drain, (struct host_ending){ENDING_EXITED, status, 0});
        system_call(SYS_exit_group, status, 0, 0, 0);
    }
}

static void follow_host(struct drain *drain, bool is_asked)
{
    directories_follow(drain_probes(drain)->process, own.job.directory);
    if (credentials_follow(is_asked))
        keeper_follow_host();
    end_with_host(drain);
}

static void serve(struct drain *drain)
{
    struct ring_control *control = drain_control(drain);
    int64_t next_look = clock_ns(CLOCK_MONOTONIC) + LOOK_NS;
    unsigned naps = 0;
    for (uint32_t count = bell_count(&control->work); !drain_is_asked_to_stop(drain);
         count = bell_count(&control->work)) {
        const char *pattern = atomic_exchange(&own.snapshot_pattern, NULL);
        if (pattern != NULL)
            drain_begin_snapshot(
                drain, path_pattern_create_file(pattern, own.job.host, own.snapshot_path));
        const bool is_asked = atomic_exchange(&own.is_to_follow, false);
        const bool is_kept = keeper_is_waiting();
        if (is_asked || clock_ns(CLOCK_MONOTONIC) >= next_look) {
            follow_host(drain, is_asked);
            next_look = clock_ns(CLOCK_MONOTONIC) + LOOK_NS;
        } else if (is_kept) {
            end_with_host(drain);
        }
        if (is_asked)
            bell_ring(&own.changed);
        const int64_t idle = drain_work(drain);
        standstill_wait(&control->work, count,
                        is_kept && idle > KEEPER_CHECK_NS ? KEEPER_CHECK_NS : idle, &naps);
    }
    drain_finish(drain, (struct host_ending){ENDING_STOPPED, -1, 0});
    drain_close(drain);
}

/* A host's ThreadSanitizer sees our calls of the C library but not our atomics, and takes this
 * thread's descriptors for the host's. It is told to look away, unless it checks our code too. */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define IS_RACE_CHECKED
#endif
#endif
typedef void annotation(const char *file, int line);
__attribute__((weak, visibility("default"))) annotation AnnotateIgnoreWritesBegin,
    AnnotateIgnoreWritesEnd;

static void annotate(annotation *call)
{
#if !defined(IS_RACE_CHECKED) && !defined(__SANITIZE_THREAD__)
    /* The preload library goes past a sanitizer, which then does not know the thread. */
    if (call != NULL && own.job.settings->alloc_mode == ALLOC_EXPLICIT)
        call(__FILE__, __LINE__);
#endif
    (void)call;
}

/* Its other descriptors close when it ends. */
static void *run(void *unused)
{
    inside_writer = true;
    annotate(AnnotateIgnoreWritesBegin);
    prctl(PR_SET_NAME, DRAIN_THREAD_NAME);
    struct drain *drain = NULL;
    const int error = open_drain(&drain);
    if (error == 0)
        credentials_enrol(drain_probes(drain)->process);
    change_state(error);
    if (error == 0) {
        serve(drain);
        change_state(CLOSED);
    }
    if (drain != NULL)
        drain_destroy(drain);
    annotate(AnnotateIgnoreWritesEnd);
    return unused;
}

static size_t stack_size(void)
{
    return whole_pages(STACK_BYTES + thread_locals);
}

int drain_thread_start(const struct settings *settings)
{
    drain_thread_join();
    own.job = (struct drain_job){.settings = settings,
                                 .host = {getpid(), facts_program()},
                                 .lend = regions_adopt,
                                 .retune = recording_hooks.retune,
                                 .front = &the_recording()->front};
    atomic_store(&own.snapshot_pattern, NULL);
    atomic_store(&own.state, STARTING);
    measure_thread_locals();
    if (own.stack == NULL)
        own.stack = standstill_map_stack(stack_size());
    own.was_refused = true;
    int error = start_quiet_thread(&own.thread, run, own.stack, stack_size());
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

void drain_thread_follow_host(void)
{
    const uint32_t count = bell_count(&own.changed);
    atomic_store(&own.is_to_follow, true);
    bell_ring(&the_control()->work);
    bell_wait(&own.changed, count, NS_PER_SECOND);
}

bool drain_thread_was_refused(void)
{
    return own.was_refused;
}

void drain_thread_unload(void)
{
    credentials_unload();
    drain_thread_join();
    if (own.stack != NULL && own.process != getpid()) {
        munmap(own.stack, stack_size());
        own.stack = NULL;
    }
}

void drain_thread_join(void)
{
    if (own.process != 0 && atomic_load(&own.state) == CLOSED && own.process == getpid()) {
        pthread_join(own.thread, NULL);
        own.process = 0;
    }
}

#include "writer/library/lifecycle.h"

#include "writer/core/common/path_pattern.h"
#include "writer/core/core_times.h"
#include "writer/core/definitions.h"
#include "writer/core/facts.h"
#include "writer/core/labels.h"
#include "writer/core/lane_slots.h"
#include "writer/core/names.h"
#include "writer/core/notices.h"
#include "writer/core/producer.h"
#include "writer/library/crashes/crash.h"
#include "writer/library/crashes/crashes.h"
#include "writer/library/crashes/signal_stack.h"
#include "writer/library/drain_link.h"
#include "writer/library/drain_thread.h"
#include "writer/library/keeper.h"
#include "writer/library/retuning.h"
#include "writer/profile/heaps.h"
#include "writer/stacks/samples.h"
#include "writer/stacks/table.h"
#include "writer/unwind/module_files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Error-checking, so that exit from a signal handler that interrupted its holder cannot hang. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct settings settings;
static uint32_t last_generation;
static _Atomic bool is_preloaded;
static _Atomic bool starts_at_first_event;
static _Atomic bool was_collected; /* the last recording, be it a parent's */
static pid_t forked_from;
static pid_t forked_process; /* the last child that forgot its parent, or 0 */
static pthread_key_t exit_key;
static bool has_hooks;
static THREAD_LOCAL bool started_here;
static THREAD_LOCAL pid_t forking_process;
static THREAD_LOCAL int64_t forking_time; /* on the collector's clock; 0 without one */

/* What a call changes for its own sake, and gives back to the host. */
struct visit {
    int saved_errno;
    int cancel_state;
    bool was_inside;
};

static bool enter(struct visit *visit)
{
    *visit = (struct visit){.saved_errno = errno, .was_inside = inside_writer};
    if (pthread_mutex_lock(&lock) != 0)
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit->cancel_state);
    inside_writer = true;
    return true;
}

static void leave(const struct visit *visit)
{
    inside_writer = visit->was_inside;
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(visit->cancel_state, NULL);
    errno = visit->saved_errno;
}

__attribute__((weak)) void preload_end_wait(void)
{
}

__attribute__((weak)) void preload_thread_joins(void)
{
}

__attribute__((weak)) void preload_thread_leaves(void)
{
}

__attribute__((weak)) void preload_end_sampling(void)
{
}

void lifecycle_thread_exits(void)
{
    preload_thread_leaves();
    signal_stack_close();
    preload_end_wait();
    core_times_tell();
    producer_thread_exits();
    if (started_here && lifecycle_has_thread())
        keeper_start(lifecycle_exit);
}

static void thread_exits(void *unused)
{
    (void)unused;
    lifecycle_thread_exits();
}

static void watch_thread_exit(void)
{
    const bool was_inside = inside_writer;
    inside_writer = true;
    pthread_setspecific(exit_key, &exit_key);
    inside_writer = was_inside;
}

static void thread_joins(void)
{
    watch_thread_exit();
    crashes_thread_joins();
    preload_thread_joins();
}

/* In the parent: by the time the child asks, the parent may have exited. */
static void note_parent(void)
{
    if (recording_is_wanted()) /* else a seccomp filter may forbid the call */
        forking_process = getpid();
    recording_has_news();
    follow_tuning(); /* the child starts with it */
    const bool is_collected =
        current_generation() != 0 && atomic_load(&the_recording()->is_collected);
    forking_time = is_collected ? drain_link_time() : 0;
    /* daemon() has noted its ending already. */
    if (is_collected && atomic_load(&the_recording()->front->header.ending) != ENDING_UNKNOWN)
        the_recording()->front->header.ending_time = forking_time;
}

static void forget_parent(void)
{
    struct recording *recording = the_recording();
    /* Emulators ignore MADV_WIPEONFORK. */
    if (recording->front != NULL)
        memset(recording, 0, sizeof *recording);
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    definitions_forget_after_fork();
    samples_forget_after_fork();
    crash_forget_after_fork();
    producer_forget_after_fork();
    retuning_forget_after_fork();
    /* With nothing to record, a seccomp filter may forbid the call. */
    forked_process = recording_is_wanted() ? getpid() : 0;
    atomic_store(&starts_at_first_event, recording_is_wanted());
    forked_from = forking_process;
    started_here = false;
}

static void begin_child(void);
static uint32_t start_if_forked(void);
static void replace_collector(void);

static int add_hooks(void)
{
    if (has_hooks)
        return 0;
    recording_hooks = (struct recording_hooks){start_if_forked, replace_collector, thread_joins,
                                               lifecycle_exit, retuning_follow};
    crash_note_ending = lifecycle_note_ending;
    int error = pthread_key_create(&exit_key, thread_exits);
    if (error != 0)
        return -error;
    error = pthread_atfork(note_parent, NULL, begin_child);
    if (error != 0)
        pthread_key_delete(exit_key);
    has_hooks = error == 0;
    return -error;
}

/* Each file of a flight recorder repeats the stacks, at about 2 bytes each, in half of its room. */
static uint32_t stack_limit(void)
{
    const uint64_t affordable = settings.max_size / MAX_TRACE_FILES / 4;
    return affordable != 0 && affordable < MAX_STACK_IDS ? (uint32_t)affordable : MAX_STACK_IDS;
}

/* A child's main thread is the one that forked. Once it has let go of its parent's lane, the child
 * may use every slot, even after a fork without the handlers. */
static void forget_inherited_lane(void)
{
    if (atomic_load(&the_recording()->lane_count) != 0 || gettid() != getpid())
        return;
    producer_forget_after_fork();
    lane_slots_forget_after_fork();
}

static int start_locked(pid_t parent, bool may_start_thread)
{
    int error = recording_prepare();
    if (error == 0)
        error = add_hooks();
    if (error != 0)
        return error;
    forget_inherited_lane();
    const uint32_t generation = ++last_generation;
    if (!definitions_lock())
        return -EDEADLK;
    bool is_told = false;
    error = drain_link_open(&settings, generation, may_start_thread, &is_told);
    if (error == 0) {
        definitions_open();
        facts_define(&settings, parent, may_start_thread ? 0 : forking_time);
        core_times_begin(settings.process_flags);
        labels_define_all(settings.labels);
        heaps_define_all();
        names_define_all();
        module_files_define_all();
        retuning_begin();
        stacks_begin(stack_limit());
        samples_begin();
        /* Release: pairs with the acquire load in current_generation(). */
        atomic_store_explicit(&the_recording()->generation, generation, memory_order_release);
        recording_set_wanted(true);
        started_here = true;
        atomic_store(&was_collected, atomic_load(&the_recording()->is_collected));
        watch_thread_exit();
        crashes_begin(&settings);
        atomic_store(&the_control()->has_started, 1);
    }
    definitions_unlock();
    if (error != 0 && !is_told && settings.alloc_mode != ALLOC_EXPLICIT)
        notices_tell(drain_thread_was_refused() ? NOTICE_NO_THREAD : NOTICE_START_FAILED, NULL,
                     getpid(), -error);
    return error;
}

static int start_new(const passtrace_options *options, enum alloc_mode mode, unsigned flags)
{
    struct visit visit;
    if (!enter(&visit))
        return -EDEADLK;
    int error = -EALREADY;
    if (current_generation() == 0) {
        atomic_store(&starts_at_first_event, false);
        error = settings_read(&settings, options);
        settings.alloc_mode = mode;
        settings.process_flags = flags;
        if (error != 0 && error != -EINVAL && mode != ALLOC_EXPLICIT)
            notices_tell(NOTICE_START_FAILED, NULL, getpid(), -error);
        if (error == 0 && settings.file[0] != '\0') {
            retuning_prepare(&settings);
            error = start_locked(getppid(), true);
            error =
                error == -EINVAL && mode != ALLOC_EXPLICIT ? -EIO : error; /* no setting's fault */
        }
        recording_set_wanted(current_generation() != 0);
        if (mode != ALLOC_EXPLICIT) {
            atomic_store(&is_preloaded, current_generation() != 0);
            atomic_store(&records_malloc, current_generation() != 0 && mode != ALLOC_OFF);
        }
    }
    leave(&visit);
    return error;
}

__attribute__((weak)) void preload_start(void)
{
}

bool lifecycle_is_preloaded(void)
{
    return atomic_load(&is_preloaded);
}

bool lifecycle_has_thread(void)
{
    return recording_is_ours() && !atomic_load(&the_recording()->is_collected);
}

int lifecycle_start(const passtrace_options *options)
{
    preload_start();
    return atomic_load(&is_preloaded) ? 0 : start_new(options, ALLOC_EXPLICIT, 0);
}

int lifecycle_start_preloaded(enum alloc_mode mode, unsigned process_flags)
{
    return start_new(NULL, mode, process_flags);
}

/* A collector is asked at once: later the child may be out of its reach, or die unseen. A thread
 * waits for the first event, since most children only exec. */
static void begin_child(void)
{
    /* An earlier handler may have begun the child's recording, and started threads that use it. */
    if (recording_is_ours())
        return;
    forget_parent();
    lane_slots_forget_after_fork();
    struct visit visit;
    if (!atomic_load(&starts_at_first_event) || !atomic_load(&was_collected) || !enter(&visit))
        return;
    settings.process_flags |= PROCESS_FORKED;
    const int error = start_locked(forked_from, false);
    if (error == 0) {
        atomic_store(&starts_at_first_event, false);
        producer_join();
        atomic_store(&the_control()->idle_head, producer.head);
    } else if (error != -ECONNREFUSED) {
        recording_set_wanted(false);
        atomic_store(&starts_at_first_event, false);
    }
    leave(&visit);
}

static uint32_t start_if_forked(void)
{
    /* Only a fork empties that field: this one ran no handlers, as _Fork and clone do not. */
    if (atomic_load(&was_collected) && atomic_load(&the_recording()->process) == 0) {
        forking_process = getppid();
        forget_parent();
        atomic_store(&the_recording()->process, forked_process);
    }
    /* A child of vfork runs on its parent's memory, and a drain thread would go with it. */
    struct visit visit;
    if (forked_process == 0 || forked_process != getpid() || !atomic_load(&starts_at_first_event) ||
        !enter(&visit))
        return current_generation();
    if (atomic_load(&starts_at_first_event)) {
        settings.process_flags |= PROCESS_FORKED;
        recording_set_wanted(start_locked(forked_from, true) == 0);
        /* Last, so that other threads wait here meanwhile instead of losing their events. */
        atomic_store(&starts_at_first_event, false);
    }
    leave(&visit);
    return current_generation();
}

int lifecycle_flush(void)
{
    const int saved_errno = errno;
    const int error = drain_link_flush();
    errno = saved_errno;
    return error;
}

int lifecycle_snapshot(const char *file)
{
    struct visit visit;
    if (!enter(&visit))
        return -EDEADLK;
    static char pattern[PATH_MAX]; /* under the lock */
    int error = file == NULL || *file == '\0' ? -EINVAL : path_pattern_set(pattern, file);
    if (error == 0)
        error = current_generation() == 0 ? -ENODATA : drain_link_snapshot(pattern);
    leave(&visit);
    return error;
}

static int finish_locked(enum ending ending, int code)
{
    if (ending == ENDING_EXITED || ending == ENDING_EXECUTED)
        core_times_tell();
    recording_set_wanted(false);
    const bool locked = definitions_lock();
    definitions_close();
    if (locked)
        definitions_unlock();
    samples_end();
    lifecycle_note_ending(ending, code);
    atomic_store(&the_recording()->generation, 0);
    lane_slots_end_deadlines();
    preload_end_sampling();
    if (producer.busy == 0)
        producer_leave();
    const int error = drain_link_close(ending == ENDING_EXITED && code >= 0);
    keeper_dismiss();
    started_here = false;
    return error;
}

static int finish(enum ending ending, int code, bool joins)
{
    struct visit visit;
    if (!enter(&visit))
        return -EDEADLK;
    int error = 0;
    atomic_store(&starts_at_first_event, false);
    /* Else our code stays for as long as the program, and no seccomp filter is on its way. */
    if (ending == ENDING_STOPPED || !atomic_load(&is_preloaded))
        crashes_end();
    if (current_generation() != 0) {
        error = finish_locked(ending, code);
        if (joins)
            drain_thread_join();
    } else if (has_hooks) {
        recording_set_wanted(false);
    }
    leave(&visit);
    return error;
}

/* The ring file stays beside its trace, and the two are whole together. */
static void replace_collector(void)
{
    struct visit visit;
    if (!recording_is_ours() || !enter(&visit))
        return;
    if (current_generation() != 0 && drain_is_gone()) {
        notices_tell(NOTICE_COLLECTOR_GONE, NULL, getpid(), 0);
        finish_locked(ENDING_STOPPED, -1);
        if (start_locked(getppid(), true) == 0)
            notices_tell(NOTICE_COLLECTOR_GONE, NULL, getpid(), 0);
    }
    leave(&visit);
}

int lifecycle_end_recording(void)
{
    return finish(ENDING_STOPPED, -1, true);
}

int lifecycle_stop(void)
{
    return atomic_load(&is_preloaded) ? lifecycle_flush() : lifecycle_end_recording();
}

void lifecycle_exit(int status)
{
    crash_tell_if_in_handler();
    if (!recording_is_borrowed())
        finish(ENDING_EXITED, status, true);
}

void lifecycle_unload(void)
{
    crash_tell_if_in_handler();
    if (recording_is_borrowed())
        return;
    finish(ENDING_EXITED, -1, true);
    keeper_wait();
    drain_thread_unload();
    if (has_hooks)
        pthread_key_delete(exit_key);
    has_hooks = false;
}

void lifecycle_note_ending(enum ending ending, int code)
{
    /* A vfork child shares the recording, but its ending is not the parent's. */
    if (!recording_is_ours())
        return;
    struct ring_header *header = &the_recording()->front->header;
    header->ending_time = drain_link_time();
    header->ending_code = code;
    /* Release: pairs with whoever reads the ring file, so that the time and code are there. */
    atomic_store_explicit(&header->ending, (int32_t)ending, memory_order_release);
}

bool lifecycle_end_abruptly(enum ending ending, int code)
{
    if (ending == ENDING_EXITED)
        crash_tell_if_in_handler();
    lifecycle_note_ending(ending, code);
    if (!recording_is_ours() || inside_writer || producer.busy != 0)
        return false;
    if (ending == ENDING_EXECUTED && atomic_load(&the_recording()->is_collected)) {
        core_times_tell();
        drain_link_last_look();
        return false;
    }
    finish(ending, code, false);
    return current_generation() == 0;
}

#include "analyzer/collector/host.h"

#include "analyzer/collector/drains.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

struct call {
    const struct collector_setup *setup;
    int connection;
    struct ucred peer;
    struct handshake_request request;
    int descriptor; /* that came with the request, or -1 */
};

/* Ends the call. It takes over the descriptor, unless that is -1. */
static void reply(const struct call *call, int64_t result, int descriptor)
{
    struct handshake_reply message = {.result = result};
    memcpy(message.key, call->setup->address.collector_key, sizeof message.key);
    handshake_send(call->connection, &message, sizeof message, descriptor);
    close_if_open(descriptor);
    close(call->connection);
}

/* Has the kernel clear the word if this thread is killed; with NULL, no longer. The list is in our
 * own memory, unlike that of a robust mutex, which a host could point anywhere. */
static void clear_at_death(_Atomic uint32_t *word)
{
    static __thread struct robust_list_head head;
    static __thread struct robust_list entry;
    entry.next = &head.list;
    head.futex_offset = (long)((uintptr_t)word - (uintptr_t)&entry);
    head.list.next = word != NULL ? &entry : &head.list;
    syscall(SYS_set_robust_list, &head, sizeof head);
}

static void drain_while_attached(struct host *host)
{
    struct bell *work = &drain_control(host->drain)->work;
    for (bool is_settled = false;;) {
        const uint32_t count = bell_count(work);
        const bool is_settling = roster_is_settling();
        if (drain_is_asked_to_stop(host->drain) || !drain_host_is_attached(host->drain))
            return;
        const int snapshot = atomic_exchange(&host->snapshot, -1);
        if (snapshot >= 0)
            drain_begin_snapshot(host->drain, snapshot);
        const int64_t idle = drain_work(host->drain);
        roster_write_notices(host);
        if (is_settling && !is_settled)
            roster_mark_settled(host);
        is_settled = is_settling;
        bell_wait(work, count, idle);
    }
}

/* Works out how a host ended that left no word of it. */
static void finish(const struct collector_setup *setup, struct host *host)
{
    enum ending ending = ENDING_DIED;
    int code = -1;
    int status = 0;
    if (drain_noted_ending(host->drain) != ENDING_UNKNOWN) {
        /* Its word holds. */
    } else if (probes_process_lives(drain_probes(host->drain)) ||
               atomic_load(&host->has_executed)) {
        ending = ENDING_EXECUTED;
    } else if (host->pid == setup->command && roster_await_command(&status)) {
        ending = WIFSIGNALED(status) ? ENDING_DIED : ENDING_EXITED;
        code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    }
    roster_write_notices(host);
    drain_finish(host->drain, ending, code);
}

static void attach(const struct call *call)
{
    const struct handshake_request *request = &call->request;
    struct settings settings = call->setup->settings;
    settings.max_size = request->max_size;
    settings.ring_words = request->ring_words;
    settings.monotonic_clock = request->monotonic_clock != 0;
    if (request->place != settings_place(&settings) || !settings_are_sound(&settings)) {
        reply(call, HANDSHAKE_ELSEWHERE, -1);
        return;
    }
    const struct drain_job job = {.settings = &settings,
                                  .host = {call->peer.pid, request->notice.subject},
                                  .directory = call->setup->directory};
    struct drain *drain = drains_take();
    const int error = drain != NULL ? drain_open(drain, &job) : -ENOMEM;
    if (error != 0) {
        roster_add_notice(notice_make(NOTICE_START_FAILED, job.host.program, job.host.pid, -error));
        reply(call, error, -1);
        if (drain != NULL)
            drains_give_back(drain);
        return;
    }
    struct host host = {.pid = call->peer.pid, .drain = drain, .snapshot = -1};
    uint64_t size = 0;
    const int ring = drain_hand_over(drain, &size);
    clear_at_death(&drain_control(drain)->drain_tid);
    roster_add(&host);
    reply(call, (int64_t)size, ring);
    drain_open_probes(drain);
    atomic_store(&host.has_probes, true);
    drain_while_attached(&host);
    if (drain_ring_is_damaged(drain))
        roster_add_notice(notice_make(NOTICE_RING_DAMAGED, job.host.program, job.host.pid, 0));
    finish(call->setup, &host);
    roster_remove(&host);
    clear_at_death(NULL);
    close_if_open(atomic_load(&host.snapshot));
    drain_close(drain);
    drains_give_back(drain);
    roster_forget();
}

/* We write with our own rights, so only to a new file of the caller's. */
static int aim_snapshot(struct call *call)
{
    struct stat status;
    if (fstat(call->descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size != 0 ||
        (status.st_uid != call->peer.uid && call->peer.uid != geteuid()))
        return -EPERM;
    if (!roster_aim_snapshot(call->peer.pid, call->request.recording_id, call->descriptor))
        return -ENODATA;
    call->descriptor = -1;
    return 0;
}

static bool has_key(const struct call *call)
{
    unsigned difference = 0; /* in constant time */
    for (size_t i = 0; i < sizeof call->request.key; i++)
        difference |= (unsigned)(call->request.key[i] ^ call->setup->address.host_key[i]);
    return difference == 0;
}

void host_serve(const struct collector_setup *setup, int connection)
{
    struct call call = {.setup = setup, .connection = connection};
    socklen_t size = sizeof call.peer;
    handshake_limit_waits(connection);
    const bool is_sound =
        handshake_receive(connection, &call.request, sizeof call.request, &call.descriptor) &&
        call.request.version == HANDSHAKE_VERSION && has_key(&call) &&
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &call.peer, &size) == 0;
    call.request.notice.subject[NOTICE_SUBJECT_SIZE - 1] = '\0';
    if (is_sound && call.request.kind == HANDSHAKE_ATTACH) {
        attach(&call);
    } else if (is_sound && call.request.kind == HANDSHAKE_SNAPSHOT) {
        reply(&call, aim_snapshot(&call), -1);
    } else if (is_sound && call.request.kind == HANDSHAKE_NOTICE) {
        roster_add_notice(call.request.notice);
        reply(&call, 0, -1);
    } else {
        close(connection);
    }
    close_if_open(call.descriptor);
}

#include "analyzer/collector/call.h"

#include "analyzer/collector/crew.h"
#include "analyzer/collector/host.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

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

static void attach(const struct call *call)
{
    const struct handshake_request *request = &call->request;
    struct settings settings = call->setup->settings;
    settings.max_size = request->max_size;
    settings.ring_words = request->ring_words;
    settings.most_ring_words = request->most_ring_words;
    settings.monotonic_clock = request->monotonic_clock != 0;
    memcpy(settings.triggers, request->triggers, sizeof settings.triggers);
    if (request->place != settings_place(&settings) || !settings_are_sound(&settings)) {
        reply(call, HANDSHAKE_ELSEWHERE, -1);
        return;
    }
    const struct path_owner owner = {call->peer.pid, request->notice.subject};
    struct worker *worker = crew_find_worker();
    int ring = -1;
    uint64_t size = 0;
    int error = -EAGAIN;
    struct host *host =
        worker != NULL ? host_open(call->setup, &settings, owner, &ring, &size, &error) : NULL;
    if (host == NULL)
        roster_add_notice(notice_make(NOTICE_START_FAILED, owner.program, owner.pid, -error));
    reply(call, host != NULL ? (int64_t)size : error, ring);
    if (host != NULL)
        crew_assign(worker, host);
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

bool call_answer(const struct collector_setup *setup, int connection)
{
    struct call call = {.setup = setup, .connection = connection};
    errno = 0;
    const bool is_whole =
        handshake_receive(connection, &call.request, sizeof call.request, &call.descriptor);
    if (!is_whole && errno == EAGAIN)
        return false;
    socklen_t size = sizeof call.peer;
    const bool is_sound = is_whole && call.request.version == HANDSHAKE_VERSION && has_key(&call) &&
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
    return true;
}

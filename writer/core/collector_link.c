#include "writer/core/collector_link.h"

#include "writer/core/facts.h"
#include "writer/core/regions.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Kept, since a host may clear its environment before it forks. */
static struct collector_address collector;

static bool knows_collector(void)
{
    const char *value = collector.name[0] == '\0' ? secure_getenv(COLLECTOR_VARIABLE) : NULL;
    if (value != NULL && strlen(value) == sizeof collector)
        memcpy(&collector, value, sizeof collector);
    return collector.name[0] != '\0';
}

static bool reach(int link)
{
    const struct timeval patience = {.tv_sec = COLLECTOR_PATIENCE_SECONDS};
    setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    for (enum collector_socket kind = 0; kind < SOCKET_KINDS; kind++) {
        struct sockaddr_un address;
        const socklen_t size = collector_socket_address(&collector, kind, &address);
        if (TEMP_FAILURE_RETRY(connect(link, (const struct sockaddr *)&address, size)) == 0)
            return true;
    }
    return false;
}

/* `*descriptor` goes with the request, and is replaced by the reply's. False if nobody answers. */
static bool call(struct handshake_request *request, int *descriptor, int64_t *result)
{
    const int sent = *descriptor;
    *descriptor = -1;
    const int link = knows_collector() ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1;
    if (link < 0)
        return false;
    request->version = HANDSHAKE_VERSION;
    memcpy(request->key, collector.host_key, sizeof request->key);
    /* A signal would start the time limit anew, and its handler would see our descriptors. */
    sigset_t before;
    block_outside_signals(&before);
    struct handshake_reply reply = {0};
    const bool is_asked = reach(link) && handshake_send(link, request, sizeof *request, sent);
    if (is_asked && request->kind == HANDSHAKE_ATTACH)
        facts_read_command_line(); /* while the collector makes the files */
    const bool is_answered = is_asked &&
                             handshake_receive(link, &reply, sizeof reply, descriptor) &&
                             memcmp(reply.key, collector.collector_key, sizeof reply.key) == 0;
    close(link);
    if (!is_answered && *descriptor >= 0)
        close(*descriptor);
    restore_signals(&before);
    *result = reply.result;
    return is_answered;
}

int collector_attach(const struct settings *settings, const char *program, bool *is_refused)
{
    struct handshake_request request = {
        .kind = HANDSHAKE_ATTACH,
        .place = settings_place(settings),
        .max_size = settings->max_size,
        .ring_words = settings->ring_words,
        .most_ring_words = regions_affordable_words(),
        .monotonic_clock = settings->monotonic_clock,
        .notice = notice_make(NOTICE_START_FAILED, program, 0, 0),
    };
    memcpy(request.triggers, settings->triggers, sizeof request.triggers);
    int ring = -1;
    int64_t result = 0;
    if (!call(&request, &ring, &result) || result == HANDSHAKE_ELSEWHERE)
        return NO_COLLECTOR;
    *is_refused = result < 0;
    if (ring < 0)
        return result < 0 ? (int)result : -EMFILE;
    /* The descriptor has the file's lock, which then lasts as long as the mappings. */
    const int error = regions_map_file(ring, (size_t)result);
    close(ring);
    return error;
}

static int call_for_result(struct handshake_request *request, int descriptor)
{
    int64_t result = 0;
    return call(request, &descriptor, &result) ? (int)result : NO_COLLECTOR;
}

int collector_notice(const struct notice *notice)
{
    return call_for_result(&(struct handshake_request){.kind = HANDSHAKE_NOTICE, .notice = *notice},
                           -1);
}

int collector_snapshot(int descriptor)
{
    const uint64_t id = the_recording()->front->header.recording_id;
    return call_for_result(
        &(struct handshake_request){.kind = HANDSHAKE_SNAPSHOT, .recording_id = id}, descriptor);
}

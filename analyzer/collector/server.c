#include "analyzer/collector/server.h"

#include "analyzer/collector/call.h"
#include "analyzer/collector/drains.h"
#include "writer/core/common/clock.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    /* Between one program and the next that a daemon starts, it may have no host. */
    LINGER_NS = 2 * NS_PER_SECOND,
    LINGER_CHECK_MS = 500,
    RETRY_MICROSECONDS = 10000,

    /* The places in `watched`. */
    CHANNEL = SOCKET_KINDS,
    FIRST_CALLER,
    MAX_WATCHED = FIRST_CALLER + 256,
};

/* The sockets, record's channel, then callers who have yet to speak, the oldest first. */
static struct pollfd watched[MAX_WATCHED];
static size_t watched_count = FIRST_CALLER;

static void forget_caller(size_t index)
{
    memmove(&watched[index], &watched[index + 1], (--watched_count - index) * sizeof watched[0]);
}

/* Given up when there is no other, so that a caller is told of the shortage at once, and does not
 * wait for an answer until its patience ends. */
static int spare_descriptor = -1;

static void accept_caller(const struct collector_setup *setup, int listener)
{
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0 && errno == EMFILE && spare_descriptor >= 0) {
        close(spare_descriptor);
        spare_descriptor = -1;
        connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    }
    if (connection < 0)
        usleep(RETRY_MICROSECONDS); /* until an earlier caller has had its answer */
    if (connection < 0 || call_answer(setup, connection))
        return;
    if (watched_count == MAX_WATCHED) {
        close(watched[FIRST_CALLER].fd);
        forget_caller(FIRST_CALLER);
    }
    watched[watched_count++] = (struct pollfd){connection, POLLIN, 0};
}

static void answer_callers(const struct collector_setup *setup)
{
    for (size_t i = watched_count; i-- > FIRST_CALLER;) {
        if (watched[i].revents != 0 && call_answer(setup, watched[i].fd))
            forget_caller(i);
    }
    for (int kind = 0; kind < SOCKET_KINDS; kind++) {
        if (watched[kind].revents != 0)
            accept_caller(setup, watched[kind].fd);
    }
}

/* A ring file that was cut short then reads as zeros, which the drain counts as a loss. */
static void replace_page(int number, siginfo_t *fault, void *context)
{
    (void)context;
    const size_t page = whole_pages(1);
    if (fault->si_code != BUS_ADRERR ||
        mmap((void *)((uintptr_t)fault->si_addr / page * page), page, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        signal(number, SIG_DFL);
}

/* What is meant for the command or for record must not end the recording before its last events. */
static void ignore_signals(void)
{
    sigset_t before;
    block_outside_signals(&before);
    sigset_t bus_error;
    sigemptyset(&bus_error);
    sigaddset(&bus_error, SIGBUS);
    sigprocmask(SIG_UNBLOCK, &bus_error, NULL);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_page, .sa_flags = SA_SIGINFO},
              NULL);
}

/* Whoever reads record's output must not have to wait for us, nor a file system for our leaving. */
static void keep_only(const int *kept, size_t count)
{
    int highest = STDERR_FILENO;
    for (size_t i = 0; i < count; i++)
        highest = kept[i] > highest ? kept[i] : highest;
    closefrom(highest + 1);
    for (int descriptor = 0; descriptor <= highest; descriptor++) {
        bool is_kept = false;
        for (size_t i = 0; i < count; i++)
            is_kept = is_kept || kept[i] == descriptor;
        if (!is_kept)
            close(descriptor);
    }
    /* So that a stray message cannot land in a trace. */
    for (int filler = 0; filler >= 0 && filler <= STDERR_FILENO;)
        filler = open("/", O_PATH);
    (void)!chdir("/");
}

static void leave_record(const struct collector_setup *setup, int channel)
{
    setsid();
    prctl(PR_SET_NAME, "passtrace-drain");
    ignore_signals();
    const int kept[] = {channel, setup->directory, setup->listeners[SOCKET_ABSTRACT],
                        setup->listeners[SOCKET_PATH]};
    keep_only(kept, COUNT_OF(kept));
    mallopt(M_ARENA_MAX, 1); /* each would take 64 MiB of a limited address space */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

void server_remove_socket(const struct collector_setup *setup)
{
    struct sockaddr_un address;
    collector_socket_address(&setup->address, SOCKET_PATH, &address);
    unlink(address.sun_path);
}

/* True if processes may be left to serve. */
static bool answer_record(int channel)
{
    struct command_ending ending;
    int none = -1;
    const bool is_told = handshake_receive(channel, &ending, sizeof ending, &none);
    drains_keep_no_rings();
    roster_settle(is_told ? &ending : NULL);
    if (!is_told)
        return true;
    const bool stays = ending.left_processes != 0 || roster_empty_since() == INT64_MAX;
    notice_list notices = roster_take_notices();
    ARRAY_PUSH(&notices, (struct notice){.cause = stays ? COLLECTOR_STAYS : COLLECTOR_ENDS});
    for (size_t i = 0; i < notices.count; i++)
        handshake_send(channel, &notices.items[i], sizeof notices.items[i], -1);
    ARRAY_FREE(&notices);
    return stays;
}

_Noreturn void server_run(const struct collector_setup *setup, int channel)
{
    leave_record(setup, channel);
    roster_open();
    for (int kind = 0; kind < SOCKET_KINDS; kind++)
        watched[kind] = (struct pollfd){setup->listeners[kind], POLLIN, 0};
    watched[CHANNEL] = (struct pollfd){channel, POLLIN, 0};
    for (bool stays = true; stays;) {
        if (spare_descriptor < 0)
            spare_descriptor = open("/", O_PATH | O_CLOEXEC);
        const bool lingers = watched[CHANNEL].fd < 0;
        if (poll(watched, watched_count, lingers ? LINGER_CHECK_MS : -1) < 0)
            continue;
        answer_callers(setup);
        if (watched[CHANNEL].revents != 0) {
            stays = answer_record(channel);
            watched[CHANNEL].fd = -1;
        } else if (lingers) {
            stays = clock_ns(CLOCK_MONOTONIC) - LINGER_NS < roster_empty_since();
        }
    }
    server_remove_socket(setup);
    _exit(0);
}

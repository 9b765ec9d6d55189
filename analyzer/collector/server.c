#include "analyzer/collector/server.h"

#include "analyzer/collector/drains.h"
#include "analyzer/collector/host.h"
#include "writer/core/common/clock.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    /* Between one program and the next that a daemon starts, it may have no host. */
    LINGER_NS = 2 * NS_PER_SECOND,
    MAX_IDLE_THREADS = 4,
    STACK_BYTES = 512 << 10,
    RETRY_MICROSECONDS = 10000,
};

/* The threads that take one socket's calls. */
struct pool {
    const struct collector_setup *setup;
    int listener;
    _Atomic int idle;
};

static void add_thread(struct pool *pool);

static void *take_calls(void *argument)
{
    struct pool *pool = argument;
    for (bool stays = true; stays;) {
        const int connection = accept4(pool->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0) {
            usleep(RETRY_MICROSECONDS); /* out of descriptors, until some host ends */
            continue;
        }
        roster_begin_call();
        if (atomic_fetch_sub(&pool->idle, 1) == 1)
            add_thread(pool);
        host_serve(pool->setup, connection);
        stays = atomic_load(&pool->idle) < MAX_IDLE_THREADS;
        atomic_fetch_add(&pool->idle, stays);
        roster_end_call();
    }
    return NULL;
}

/* If there is none to be had, a caller waits for a host to end, and at last records by itself. */
static void add_thread(struct pool *pool)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    atomic_fetch_add(&pool->idle, 1);
    if (pthread_create(&thread, &attributes, take_calls, pool) != 0)
        atomic_fetch_sub(&pool->idle, 1);
    pthread_attr_destroy(&attributes);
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
    drains_end_offers();
    roster_settle(is_told ? &ending : NULL);
    if (!is_told)
        return true;
    const bool stays = ending.left_processes != 0 || roster_has_hosts();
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
    static struct pool pools[SOCKET_KINDS];
    for (int kind = 0; kind < SOCKET_KINDS; kind++) {
        pools[kind] = (struct pool){.setup = setup, .listener = setup->listeners[kind]};
        if (pools[kind].listener >= 0)
            add_thread(&pools[kind]);
    }
    if (answer_record(channel))
        roster_await_quiet(LINGER_NS);
    server_remove_socket(setup);
    _exit(0);
}

#include "analyzer/collector/collector.h"

#include "analyzer/collector/server.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool make_address(struct collector_address *address)
{
    uint64_t words[3];
    char text[sizeof *address + 1];
    if (getrandom(words, sizeof words, 0) != sizeof words)
        return false;
    snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64 "%016" PRIx64, words[0], words[1],
             words[2]);
    memcpy(address, text, sizeof *address);
    return setenv(COLLECTOR_VARIABLE, text, true) == 0;
}

static int listen_at(const struct collector_address *collector, enum collector_socket kind)
{
    struct sockaddr_un address;
    const socklen_t size = collector_socket_address(collector, kind, &address);
    const int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    /* Open to workers that have changed their user: the keys keep strangers out. */
    const mode_t mask = umask(0);
    const bool is_bound =
        listener >= 0 && bind(listener, (const struct sockaddr *)&address, size) == 0;
    umask(mask);
    if (is_bound && listen(listener, SOMAXCONN) == 0)
        return listener;
    close_if_open(listener);
    return -1;
}

bool collector_open(struct collector *collector, int directory, struct error *error)
{
    *collector =
        (struct collector){.setup = {.directory = -1, .listeners = {-1, -1}}, .channel = -1};
    struct collector_setup *setup = &collector->setup;
    unsetenv(COLLECTOR_VARIABLE); /* an outer record's */
    const int unusable = settings_read(&setup->settings, NULL);
    if (unusable != 0)
        return error_set(error, "a PASSTRACE_ variable is malformed, or names no directory: %s",
                         strerror(-unusable));
    setup->directory = openat(directory, ".", O_PATH | O_CLOEXEC);
    if (setup->directory < 0 || !make_address(&setup->address) ||
        (setup->listeners[SOCKET_ABSTRACT] = listen_at(&setup->address, SOCKET_ABSTRACT)) < 0)
        return error_set(error, "cannot set up the collector: %s", strerror(errno));
    /* Without it, only a process in another network namespace is left to record by itself. */
    setup->listeners[SOCKET_PATH] = listen_at(&setup->address, SOCKET_PATH);
    return true;
}

static void close_setup(struct collector_setup *setup)
{
    close_if_open(setup->directory);
    setup->directory = -1;
    for (int kind = 0; kind < SOCKET_KINDS; kind++) {
        close_if_open(setup->listeners[kind]);
        setup->listeners[kind] = -1;
    }
}

bool collector_start(struct collector *collector, pid_t command, const struct notice *notice,
                     struct error *error)
{
    int ends[2] = {-1, -1};
    collector->setup.command = command;
    /* A fork without SIGCHLD: waitpid(-1) then passes over it, and tells only of the command's. */
    collector->pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0
                         ? (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL)
                         : -1;
    if (collector->pid == 0 && notice != NULL)
        roster_add_notice(*notice);
    if (collector->pid == 0)
        server_run(&collector->setup, ends[1]);
    if (collector->pid < 0) {
        error_set(error, "cannot start the collector: %s", strerror(errno));
        server_remove_socket(&collector->setup);
    }
    collector->channel = ends[0];
    close_if_open(ends[1]);
    close_setup(&collector->setup);
    return collector->pid > 0;
}

bool collector_settle(struct collector *collector, struct command_ending ending,
                      notice_list *notices)
{
    if (collector->pid <= 0)
        return true;
    kill(collector->pid, SIGCONT); /* or we would wait for as long as it is stopped */
    bool is_alive = handshake_send(collector->channel, &ending, sizeof ending, -1);
    struct notice notice = {0};
    while (is_alive && notice.cause >= 0) {
        int none = -1;
        is_alive = handshake_receive(collector->channel, &notice, sizeof notice, &none);
        if (is_alive && notice.cause >= 0)
            ARRAY_PUSH(notices, notice);
    }
    if (!is_alive)
        server_remove_socket(&collector->setup);
    if (!is_alive || notice.cause == COLLECTOR_ENDS)
        waitpid(collector->pid, NULL, (int)__WCLONE);
    return is_alive;
}

void collector_close(struct collector *collector)
{
    if (collector->setup.listeners[SOCKET_PATH] >= 0)
        server_remove_socket(&collector->setup);
    close_setup(&collector->setup);
    close_if_open(collector->channel);
}

/* The pipes are opened for each switch, since the host may close any descriptor that we kept. */
#include "writer/profile/perf_control.h"

#include "writer/profile/thread.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ACK_TIMEOUT_MS = 1000
};

static char control_path[PATH_MAX];
static char ack_path[PATH_MAX];
static unsigned wanted_by;

bool perf_control_init(const char *setting)
{
    char paths[2 * PATH_MAX];
    if (setting == NULL)
        return false;
    snprintf(paths, sizeof paths, "%s", strncmp(setting, "fifo:", 5) == 0 ? setting + 5 : setting);
    char *ack = paths;
    strsep(&ack, ",");
    if (ack == NULL || realpath(ack, ack_path) == NULL)
        ack_path[0] = '\0';
    return realpath(paths, control_path) != NULL;
}

static int open_pipe(const char *path, int mode)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode)
               ? open(path, mode | O_NONBLOCK | O_CLOEXEC)
               : -1;
}

static void exchange(int control, const char *command)
{
    char reply[64];
    struct pollfd ack = {open_pipe(ack_path, O_RDONLY), POLLIN, 0};
    if (ack.fd >= 0)
        (void)!read(ack.fd, reply, sizeof reply); /* one that came too late */
    const bool sent = write(control, command, strlen(command)) > 0;
    if (ack.fd < 0)
        return;
    if (sent && poll(&ack, 1, ACK_TIMEOUT_MS) > 0)
        (void)!read(ack.fd, reply, sizeof reply);
    close(ack.fd);
}

/* The first open fails if nobody listens. The second is a reader too, so no SIGPIPE can come. */
static void send_command(const char *command)
{
    const int probe = open_pipe(control_path, O_WRONLY);
    if (probe < 0)
        return;
    const int control = open_pipe(control_path, O_RDWR);
    close(probe);
    if (control >= 0) {
        exchange(control, command);
        close(control);
    }
}

void perf_control_switch(bool on)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    profile_lock();
    if (on ? wanted_by++ == 0 : --wanted_by == 0)
        send_command(on ? "enable\n" : "disable\n");
    profile_unlock();
    pthread_setcancelstate(cancel_state, NULL);
}

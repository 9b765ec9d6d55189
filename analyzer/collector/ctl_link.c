#include "analyzer/collector/ctl_link.h"

#include "analyzer/base/memory.h"
#include "writer/core/common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    PATIENCE_SECONDS = 5,
    POLL_NS = NS_PER_MS,
};

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
}

static int64_t deadline_from_now(void)
{
    return clock_ns(CLOCK_MONOTONIC) + (int64_t)PATIENCE_SECONDS * NS_PER_SECOND;
}

static enum ctl_reach not_opened(const char *name, int cause, struct error *error)
{
    if (cause == ENOENT) {
        error_set(error, "%s: it has no ring file, so no process is recording to it", name);
        return CTL_ENDED;
    }
    if (cause == EACCES || cause == EPERM)
        error_set(error, "%s: you may not write its ring file; run ctl as that file's owner", name);
    else
        error_set(error, "%s: cannot open its ring file: %s", name, strerror(cause));
    return CTL_FAILED;
}

static enum ctl_reach map_front(struct ctl_link *link, struct error *error)
{
    if (!ring_is_alive(link->descriptor)) {
        error_set(error, "%s: its process has ended", link->name);
        return CTL_ENDED;
    }
    struct stat status;
    if (fstat(link->descriptor, &status) == 0 && status.st_size >= (off_t)sizeof *link->front)
        link->front = map_shared(NULL, sizeof *link->front, link->descriptor, 0);
    if (link->front == NULL || atomic_load(&link->front->header.magic) != RING_MAGIC) {
        error_set(error, "%s: its ring file is damaged, or is not yet made", link->name);
        return CTL_FAILED;
    }
    link->pid = link->front->header.pid;
    return CTL_REACHED;
}

enum ctl_reach ctl_link_open(struct ctl_link *link, const char *ring_path, const char *name,
                             struct error *error)
{
    *link = (struct ctl_link){.name = name};
    /* First, since a stale link may lead to a device. */
    struct stat status;
    if (stat(ring_path, &status) != 0)
        return not_opened(name, errno, error);
    if (!S_ISREG(status.st_mode))
        return not_opened(name, ENOENT, error);
    link->descriptor = open(ring_path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (link->descriptor < 0)
        return not_opened(name, errno, error);
    const enum ctl_reach reach = map_front(link, error);
    if (reach != CTL_REACHED)
        ctl_link_close(link);
    return reach;
}

void ctl_link_close(struct ctl_link *link)
{
    if (link->front != NULL)
        munmap(link->front, sizeof *link->front);
    close(link->descriptor);
}

static bool set_lock(const struct ctl_link *link, short type)
{
    return fcntl(link->descriptor, F_OFD_SETLK, &(struct flock){.l_type = type, .l_len = 1}) == 0;
}

static bool take_turn(const struct ctl_link *link, struct error *error)
{
    for (const int64_t deadline = deadline_from_now(); !set_lock(link, F_WRLCK); nap()) {
        if (errno != EAGAIN && errno != EACCES)
            return error_set(error, "%s: cannot lock its ring file: %s", link->name,
                             strerror(errno));
        if (clock_ns(CLOCK_MONOTONIC) > deadline)
            return error_set(error, "%s: another ctl has held it for %d s; nothing was changed",
                             link->name, PATIENCE_SECONDS);
    }
    return true;
}

/* Nothing is written before this, since another version has other words there. */
static bool await_open_box(const struct ctl_link *link, struct error *error)
{
    const int64_t deadline = clock_ns(CLOCK_MONOTONIC) + (int64_t)2 * NS_PER_SECOND;
    for (; atomic_load(&link->front->control.ctl.version) != CTL_VERSION; nap()) {
        if (clock_ns(CLOCK_MONOTONIC) > deadline)
            return error_set(error,
                             "%s: it takes no requests: another version of passtrace records it",
                             link->name);
    }
    return true;
}

/* NULL while an answer may still come. */
static const char *why_unanswered(const struct ctl_link *link, int64_t deadline)
{
    if (!ring_is_alive(link->descriptor))
        return "its recording has ended";
    if ((atomic_load(&link->front->control.drain_tid) & FUTEX_TID_MASK) == 0)
        return "its collector was killed";
    return clock_ns(CLOCK_MONOTONIC) > deadline ? "it does not answer, and may be stopped" : NULL;
}

static bool exchange(const struct ctl_link *link, const struct ctl_request *request,
                     struct ctl_answer *answer, struct error *error)
{
    struct ring_control *control = &link->front->control;
    struct ctl_box *box = &control->ctl;
    const uint64_t ticket = ctl_ticket(request);
    atomic_store(&box->asked, 0); /* of a ctl that was killed */
    box->request = *request;
    atomic_store(&box->asked, ticket);
    bell_ring(&control->work);
    for (const int64_t deadline = deadline_from_now();;) {
        const uint32_t count = bell_count(&control->progress);
        const char *cause = why_unanswered(link, deadline);
        if (atomic_load(&box->answered) == ticket)
            break;
        if (cause != NULL)
            return error_set(error, "%s: %s; %s", link->name, cause,
                             atomic_exchange(&box->asked, 0) == ticket
                                 ? "nothing was changed"
                                 : "the request was taken, and may yet be served");
        bell_wait(&control->progress, count, (int64_t)50 * NS_PER_MS);
    }
    *answer = box->answer;
    answer->text[CTL_TEXT_SIZE - 1] = '\0';
    return true;
}

bool ctl_link_ask(struct ctl_link *link, struct ctl_request request, struct ctl_answer *answer,
                  struct error *error)
{
    request.nonce = (uint64_t)clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    if (!await_open_box(link, error) || !take_turn(link, error))
        return false;
    const bool is_answered = exchange(link, &request, answer, error);
    set_lock(link, F_UNLCK);
    return is_answered;
}

bool ctl_link_is_followed(const struct ctl_link *link, int64_t milliseconds)
{
    const struct tuning_board *board = &link->front->control.tuning;
    const int64_t deadline = clock_ns(CLOCK_MONOTONIC) + milliseconds * NS_PER_MS;
    for (; atomic_load(&board->followed) != atomic_load(&board->seal); nap()) {
        if (clock_ns(CLOCK_MONOTONIC) >= deadline)
            return false;
    }
    return true;
}

/* Of a line of /proc/PID/maps, which it changes; NULL unless that is a ring file's shared mapping.
 */
static char *ring_in_line(char *line)
{
    char *path = strchr(line, '/');
    char *suffix = path != NULL ? strrchr(path, '.') : NULL;
    if (suffix == NULL || strstr(line, " rw-s ") == NULL ||
        (strcmp(suffix, RING_SUFFIX "\n") != 0 && strcmp(suffix, RING_SUFFIX " (deleted)\n") != 0))
        return NULL;
    suffix[strlen(RING_SUFFIX)] = '\0';
    return path;
}

/* A process in a container has its own view of the files. */
static char *path_from_here(pid_t pid, const char *path)
{
    char *inside = memory_format("/proc/%d/root%s", (int)pid, path);
    if (access(path, F_OK) != 0 && access(inside, F_OK) == 0)
        return inside;
    free(inside);
    return memory_format("%s", path);
}

char *ctl_ring_of_process(pid_t pid, struct error *error)
{
    char name[32];
    snprintf(name, sizeof name, "/proc/%d/maps", (int)pid);
    FILE *maps = fopen(name, "re");
    if (maps == NULL) {
        error_set(error, "pid %d: %s", (int)pid,
                  errno == ENOENT
                      ? "there is no such process"
                      : "you may not look at its files; run ctl as its user, or name its trace");
        return NULL;
    }
    char *line = NULL;
    size_t capacity = 0;
    char *found = NULL;
    while (found == NULL && getline(&line, &capacity, maps) > 0) {
        const char *path = ring_in_line(line);
        found = path != NULL ? path_from_here(pid, path) : NULL;
    }
    free(line);
    fclose(maps);
    if (found == NULL)
        error_set(error, "pid %d: it is not recording", (int)pid);
    return found;
}

/* The caller's side, and the start of the other process. */
#include "analyzer/import/tail/tail.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"
#include "analyzer/db/database.h"
#include "analyzer/db/page_map.h"
#include "analyzer/import/tail/server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct tail {
    pid_t server; /* 0 if there is none */
    struct tail_link link;
    bool is_unfit;
};

/* The terminal and its signals are the caller's. */
static void leave_terminal(void)
{
    setpgid(0, 0);
    const int nothing = open("/dev/null", O_RDWR);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(nothing, descriptor);
    close(nothing);
}

struct tail *tail_start(const char *const *inputs, size_t count, const struct load_options *options,
                        struct error *error)
{
    struct tail *tail = memory_zeroed(1, sizeof *tail);
    struct error unused;
    int ends[2] = {-1, -1};
    tail->link = (struct tail_link){.pages = scratch_open(&unused), .socket = -1};
    /* Roll-ups alone are small, and so need no writable disk. */
    if (tail->link.pages < 0)
        tail->link.pages = memfd_create("passtrace", MFD_CLOEXEC);
    tail->link.answer = memfd_create("passtrace", MFD_CLOEXEC);
    const bool is_linked = tail->link.pages >= 0 && tail->link.answer >= 0 &&
                           socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    const pid_t server = is_linked ? fork() : -1;
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        leave_terminal();
        close(ends[0]);
        tail->link.socket = ends[1];
        tail_serve(tail->link, inputs, count, options);
        _exit(0);
    }
    const int cause = errno;
    close(ends[1]);
    tail->link.socket = ends[0];
    if (server > 0) {
        tail->server = server;
        return tail;
    }
    error_set(error, "cannot follow the inputs: %s", strerror(cause));
    tail_stop(tail);
    return NULL;
}

enum tail_outcome tail_read(struct tail *tail, const struct load_options *rows, sqlite3 **db,
                            struct error *error)
{
    const struct tail_link link = tail->link;
    const struct tail_request request = {rows->spans, rows->stacks, rows->allocations};
    struct tail_answer answer;
    *db = NULL;
    /* If the server is gone, as for lack of memory, whole readings can still be tried. */
    if (tail->is_unfit ||
        TEMP_FAILURE_RETRY(send(link.socket, &request, sizeof request, MSG_NOSIGNAL)) < 0 ||
        TEMP_FAILURE_RETRY(recv(link.socket, &(char){0}, 1, 0)) != 1 ||
        pread(link.answer, &answer, sizeof answer, 0) != sizeof answer)
        return TAIL_UNFIT;
    *error = answer.error;
    tail->is_unfit = answer.outcome == TAIL_UNFIT;
    if (answer.outcome != TAIL_READ)
        return answer.outcome;
    struct page_map *pages = page_map_load(link.answer, sizeof answer);
    if (pages == NULL)
        error_set(error, "cannot follow the inputs: %s", strerror(errno));
    else
        *db = database_open_version(link.pages, pages, scratch_directory(), error);
    page_map_release(pages);
    return *db != NULL ? TAIL_READ : TAIL_FAILED;
}

void tail_interrupt(struct tail *tail)
{
    shutdown(tail->link.socket, SHUT_RDWR);
}

void tail_stop(struct tail *tail)
{
    if (tail == NULL)
        return;
    if (tail->server > 0) {
        kill(tail->server, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(tail->server, NULL, 0));
    }
    close(tail->link.socket);
    close(tail->link.answer);
    close(tail->link.pages);
    free(tail);
}

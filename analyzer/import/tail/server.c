/* An import is never taken apart: a worker holds it, and to start over is to replace the worker. */
#include "analyzer/import/tail/server.h"

#include "analyzer/base/scratch.h"
#include "analyzer/db/page_map.h"
#include "analyzer/db/store.h"
#include "analyzer/import/tail/open_import.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How a worker exits. */
enum {
    WORKER_DONE = 0,
    WORKER_STARTS_OVER = 64, /* its request is still to be answered */
    WORKER_GAVE_UP,          /* and has written why */
};

enum {
    KEPT_READINGS = 2
};

struct server {
    struct tail_link link;
    const char *const *inputs;
    size_t count;
    struct load_options options;
    int readings[KEPT_READINGS]; /* files with the maps of the last ones, the newest first */
};

static void answer(const struct server *server, enum tail_outcome outcome,
                   const struct error *error)
{
    const struct tail_answer written = {outcome, *error};
    if (pwrite(server->link.answer, &written, sizeof written, 0) != sizeof written)
        _exit(EXIT_FAILURE);
}

/* The request stays in the socket until it is answered, and so outlives a worker. */
static bool await_request(const struct server *server, struct tail_request *request)
{
    return TEMP_FAILURE_RETRY(recv(server->link.socket, request, sizeof *request, MSG_PEEK)) ==
           sizeof *request;
}

static void end_request(const struct server *server)
{
    recv(server->link.socket, &(struct tail_request){0}, sizeof(struct tail_request), 0);
    send(server->link.socket, "", 1, MSG_NOSIGNAL);
}

/* In the child, returns -1. In the parent, waits for it and returns its exit status. */
static int fork_and_wait(void)
{
    const pid_t child = fork();
    int status = 0;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        return -1;
    }
    const bool has_exited =
        child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFEXITED(status);
    return has_exited ? WEXITSTATUS(status) : EXIT_FAILURE;
}

/* `also` may be NULL. */
static void pin_readings(const struct server *server, struct page_map *pages, struct page_map *also)
{
    struct page_map *versions[] = {page_map_load(server->readings[0], 0),
                                   page_map_load(server->readings[1], 0), also};
    page_map_pin(pages, versions, COUNT_OF(versions));
    page_map_release(versions[0]);
    page_map_release(versions[1]);
}

static bool keep_reading(const struct server *server, const struct page_map *pages)
{
    struct page_map *before = page_map_load(server->readings[0], 0);
    const bool is_kept = before != NULL && page_map_save(before, server->readings[1], 0) &&
                         page_map_save(pages, server->readings[0], 0) &&
                         page_map_save(pages, server->link.answer, sizeof(struct tail_answer));
    page_map_release(before);
    return is_kept;
}

/* A copy of the worker ends the import, and leaves the worker's own pages alone. */
static int publish(const struct server *server, struct open_import *import, struct store *store,
                   struct page_map *pages)
{
    store_rest(store);
    const int status = fork_and_wait();
    if (status >= 0)
        return status;
    struct error error = {0};
    pin_readings(server, pages, pages);
    open_import_end(import);
    const bool is_written = store_commit(store, &error) &&
                            (keep_reading(server, pages) ||
                             error_set(&error, "cannot follow the inputs: %s", strerror(errno)));
    answer(server, is_written ? TAIL_READ : TAIL_FAILED, &error);
    _exit(is_written ? WORKER_DONE : WORKER_GAVE_UP);
}

static int work(struct server *server, struct tail_request first)
{
    server->options.spans = first.spans;
    server->options.stacks = first.stacks;
    server->options.allocations = first.allocations;
    struct page_map *pages = page_map_create();
    pin_readings(server, pages, NULL);
    struct store *store = store_begin_version(server->link.pages, pages, scratch_directory());
    struct open_import *import =
        open_import_begin(server->inputs, server->count, &server->options, store);
    bool has_answered = false;
    for (struct tail_request request; await_request(server, &request); has_answered = true) {
        struct error error = {0};
        const enum tail_outcome outcome = memcmp(&request, &first, sizeof first) == 0
                                              ? open_import_advance(import, &error)
                                              : TAIL_FAILED;
        if (outcome != TAIL_READ && has_answered)
            return WORKER_STARTS_OVER;
        if (outcome != TAIL_READ) {
            answer(server, outcome, &error);
            return WORKER_GAVE_UP;
        }
        const int status = publish(server, import, store, pages);
        if (status != WORKER_DONE)
            return status;
        pin_readings(server, pages, NULL);
        end_request(server);
    }
    return WORKER_DONE;
}

void tail_serve(struct tail_link link, const char *const *inputs, size_t count,
                const struct load_options *options)
{
    struct server server = {link, inputs, count, *options, {-1, -1}};
    signal(SIGCHLD, SIG_DFL);
    for (size_t index = 0; index < KEPT_READINGS; index++)
        if ((server.readings[index] = memfd_create("passtrace", MFD_CLOEXEC)) < 0)
            return;
    for (struct tail_request request; await_request(&server, &request);) {
        const int status = fork_and_wait();
        if (status < 0)
            _exit(work(&server, request));
        if (status == WORKER_DONE || status == WORKER_STARTS_OVER)
            continue;
        struct error error;
        error_set(&error, "the process that reads the inputs failed, perhaps for lack of memory");
        if (status != WORKER_GAVE_UP)
            answer(&server, TAIL_FAILED, &error);
        end_request(&server);
    }
}

#include "tui/follow.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "analyzer/import/files.h"
#include "analyzer/query/processes.h"
#include "analyzer/query/rows.h"
#include "tui/frame.h"
#include "tui/reread.h"
#include "tui/terminal/pacer.h"

enum {
    SHORTEST_REST_MS = 500
};

/* The thread fills in a reading, signals `ready`, and touches it no more until `taken`. */
struct follower {
    struct operands inputs;
    struct tail *tail;
    pthread_t thread;
    int ready, taken; /* event descriptors */
    atomic_bool stopping;
    _Atomic enum inputs_need wanted;
    bool paused;
    int64_t covers_from; /* a wall time, or QUERY_UNKNOWN */

    sqlite3 *db; /* NULL if reading failed */
    enum inputs_need loaded;
    struct error error;
};

static bool keep_reading(void *context, uint64_t done, uint64_t total)
{
    (void)done;
    (void)total;
    struct follower *follower = context;
    return !follower->stopping;
}

/* Changes when a file does, but for what is written through a mapping, as a ring is. */
static uint64_t fingerprint(struct operands inputs)
{
    input_files files = {0};
    message_list problems = {0};
    struct error error;
    input_files_collect((const char *const *)inputs.words, (size_t)inputs.count,
                        &(struct load_options){0}, &files, &problems, &error);
    uint64_t sum = files.count;
    for (size_t i = 0; i < files.count; i++) {
        struct stat status = {0};
        stat(files.items[i].path, &status);
        sum = sum * 31 + (uint64_t)status.st_size + (uint64_t)status.st_ctim.tv_sec +
              (uint64_t)status.st_ctim.tv_nsec;
    }
    input_files_free(&files);
    message_list_free(&problems);
    return sum;
}

static bool may_be_running(sqlite3 *db)
{
    process_list processes = {0};
    struct error error;
    bool running = db == NULL || !processes_load(db, &processes, &error);
    for (size_t i = 0; i < processes.count; i++)
        running |= processes.items[i].ending == ENDING_RUNNING;
    processes_free(&processes);
    return running;
}

static sqlite3 *read_newest(struct follower *follower)
{
    const struct load_options options = inputs_load_options(follower->loaded, NULL, NULL);
    sqlite3 *db = NULL;
    if (tail_read(follower->tail, &options, &db, &follower->error) != TAIL_UNFIT)
        return db;
    return reread(follower->inputs, follower->loaded, keep_reading, follower, &follower->error);
}

/* Rests at least as long as the last reading took, so as to leave the program a processor. */
static void *read_again_and_again(void *context)
{
    struct follower *follower = context;
    bool running = true;
    uint64_t last_files = 0;
    for (int rest = SHORTEST_REST_MS;;) {
        poll(&(struct pollfd){.fd = follower->taken, .events = POLLIN}, 1, rest);
        if (follower->stopping)
            return NULL;
        const uint64_t files = fingerprint(follower->inputs);
        if (!running && files == last_files && follower->loaded == follower->wanted)
            continue;
        last_files = files;
        const struct pacer begun = pacer_start();
        follower->loaded = follower->wanted;
        follower->db = read_newest(follower);
        running = may_be_running(follower->db);
        rest = MAX((int)((pacer_start().start - begun.start) * 1000), SHORTEST_REST_MS);
        eventfd_write(follower->ready, 1);
        eventfd_read(follower->taken, &(eventfd_t){0});
        if (follower->stopping)
            return NULL;
    }
}

static void release(struct follower *follower)
{
    sqlite3_close(follower->db);
    close(follower->ready);
    close(follower->taken);
    free(follower);
}

/* A flight recorder's files may hold less than what was read of them. */
static void note_start(struct follower *follower, sqlite3 *db)
{
    struct error unused;
    follower->covers_from = QUERY_UNKNOWN;
    rows_each(db,
              "SELECT min(start_wall_time + coalesce(window_start_ts - start_ts, 0)) FROM process",
              row_take_number, &follower->covers_from, &unused);
}

char *follow_describe(const struct follower *follower)
{
    const char *state = follower->paused ? "paused" : "following";
    if (follower->covers_from == QUERY_UNKNOWN)
        return memory_format("%s", state);
    const struct clock_text clock = moment_clock_text(follower->covers_from);
    const char *time_of_day = strchr(clock.text, ' ');
    return memory_format("%s; figures since%.9s", state, time_of_day != NULL ? time_of_day : " ?");
}

struct follower *follow_start(const struct app *app, struct tail *tail, struct error *error)
{
    struct follower *follower = memory_zeroed(1, sizeof *follower);
    follower->inputs = app->inputs;
    follower->tail = tail;
    note_start(follower, app->db);
    follower->wanted = app_loaded(app);
    follower->ready = eventfd(0, EFD_CLOEXEC);
    follower->taken = eventfd(0, EFD_CLOEXEC);
    int failure = follower->ready < 0 || follower->taken < 0 ? errno : 0;

    /* Resizes and Ctrl-Z are for the thread that draws. */
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGWINCH);
    sigaddset(&blocked, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    if (failure == 0)
        failure = pthread_create(&follower->thread, NULL, read_again_and_again, follower);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure == 0)
        return follower;
    error_set(error, "cannot follow the inputs: %s", strerror(failure));
    release(follower);
    return NULL;
}

void follow_stop(struct follower *follower)
{
    if (follower == NULL)
        return;
    follower->stopping = true;
    tail_interrupt(follower->tail);
    eventfd_write(follower->taken, 1);
    pthread_join(follower->thread, NULL);
    release(follower);
}

int follow_descriptor(const struct follower *follower)
{
    return follower != NULL && !follower->paused ? follower->ready : -1;
}

void follow_take(struct app *app)
{
    struct follower *follower = app->follower;
    eventfd_read(follower->ready, &(eventfd_t){0});
    if (follower->db == NULL)
        error_set(&app->notice, "Not updated: %s", follower->error.message);
    else if (follower->loaded != app_loaded(app))
        sqlite3_close(follower->db);
    else
        app_replace_db(app, follower->db, &app->notice);
    follower->db = NULL;
    note_start(follower, app->db);
    follower->wanted = app_loaded(app);
    eventfd_write(follower->taken, 1);
    app_refresh(app);
}

void follow_toggle_pause(struct follower *follower)
{
    follower->paused = !follower->paused;
}

#include "analyzer/cli/record_watch.h"

#include "analyzer/command/command.h"
#include "analyzer/support/memory.h"
#include "format/read/fold.h"

#include <sys/param.h>

/* Searching gets slower as the directory fills, so the pause between sweeps grows with it. */
enum {
    SHORTEST_PAUSE = 100 * 1000 * 1000, /* nanoseconds */
    PAUSE_PER_SEARCH_TIME = 30,
};

/* A failure while the command runs, such as a full disk, may pass; the last sweep reports it. */
static bool fold(const char *path, const struct child *child, bool is_last_sweep)
{
    /* The command's own ring must wait for the exit status, however soon it is free. */
    if (!is_last_sweep && ring_file_pid(path) == child->pid)
        return false;

    const struct fold_witness witness = {.pid = child->pid, .wait_status = child->wait_status};
    struct error error;
    uint64_t recovered_events;
    const enum fold_outcome outcome =
        trace_fold(path, is_last_sweep ? &witness : NULL, &recovered_events, &error);
    if (outcome == FOLD_FAILED && is_last_sweep)
        command_say("%s; the ring file is kept", error.message);
    return outcome == FOLD_DONE;
}

/* Returns the CPU time that went on anything but folding. */
static int64_t sweep(struct record_directory *directory, struct child *child)
{
    const bool is_last_sweep = child->ended;
    const int64_t start = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    int64_t folding_time = 0;
    enum record_file kind;
    for (const char *name; (name = record_directory_next(directory, &kind));) {
        if (kind != RECORD_FILE_RING)
            continue;
        char *path = memory_format("%s/%s", directory->path, name);
        const int64_t before = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        if (fold(path, child, is_last_sweep)) {
            folding_time += clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before;
            child_attend(child, 0);
        }
        free(path);
    }
    return clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start - folding_time;
}

void record_watch(struct record_directory *directory, struct child *child)
{
    child_attend(child, SHORTEST_PAUSE);
    while (!child->ended) {
        const int64_t search_time = sweep(directory, child);
        child_attend(child, MAX(SHORTEST_PAUSE, PAUSE_PER_SEARCH_TIME * search_time));
    }
    sweep(directory, child);
}

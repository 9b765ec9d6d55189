/* Reads a recording beside the scripts that its threads played, and fails the test at any event
 * that is wrong, out of order or there twice. */
#ifndef TESTS_UNIT_SUPPORT_REPLAY_H
#define TESTS_UNIT_SUPPORT_REPLAY_H

#include "tests/unit/support/script.h"

enum {
    REPLAY_THREADS = 3
};

struct replayed_thread {
    struct script script; /* its steps: how far the thread got */
    bool is_adrift;       /* after missing events, until an allocation tells the step's number */
    uint64_t kept;
    unsigned gaps;
    unsigned depth;
    int open[SCRIPT_MAX_DEPTH];
};

struct replay {
    struct replayed_thread threads[REPLAY_THREADS];
    bool is_rotated;
    enum ending ending;
    unsigned process_flags;
    uint64_t recovered_events;
};

/* Thread i played the seed `first_seed + i`, which is not 0. Damage fails the test too. */
struct replay replay_trace(const char *path, uint64_t first_seed);

#endif

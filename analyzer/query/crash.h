/* The signal that a process crashed of, in words for people, and the stack that it had. */
#ifndef ANALYZER_QUERY_CRASH_H
#define ANALYZER_QUERY_CRASH_H

#include "analyzer/query/spans/open_waits.h"
#include "format/read/reader.h"

struct crash_phrase {
    char text[128];
};

/* Follows "crashed: ", as in "SIGSEGV at 0x10, where nothing is mapped". `pid` is the process's. */
struct crash_phrase crash_describe(const struct trace_crash *crash, int64_t pid);

struct crash {
    struct trace_crash cause; /* its signal is 0 if the process has not crashed */
    int64_t utid;
    char *thread_name;
    wait_frame_list frames; /* innermost first; a recursion's are all there */
};

/* Free it even after a failure. */
bool crash_load(sqlite3 *db, int64_t upid, struct crash *crash, struct error *error);
void crash_free(struct crash *crash);

/* How many frames from `first` on only repeat the `*period` before them; 0 unless several do. */
size_t crash_repeats(const struct crash *crash, size_t first, size_t *period);

#endif

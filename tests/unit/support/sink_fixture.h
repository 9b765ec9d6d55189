/* A sink on a database in memory, and checks of what it wrote. */
#ifndef TESTS_UNIT_SUPPORT_SINK_FIXTURE_H
#define TESTS_UNIT_SUPPORT_SINK_FIXTURE_H

#include "analyzer/sink/sink.h"

struct sink_fixture {
    int descriptor;
    struct store *store;
    struct sink *sink;
    uint32_t upid;
};

void fixture_start(struct sink_fixture *fixture, bool keep_spans);

/* Begins an input with one process, which may be NULL for a plain one. */
void fixture_input(struct sink_fixture *fixture, const struct sink_process *process);
struct sink_track *fixture_thread(struct sink_fixture *fixture, int64_t tid);
void fixture_begin(struct sink_fixture *fixture, struct sink_track *track, int64_t ts,
                   const char *name, const char *detail);

/* Ends the current input, and opens the result. */
sqlite3 *fixture_finish(struct sink_fixture *fixture);

/* `expected` has cells joined by "|" and rows by " / ", with "-" for NULL. */
void assert_rows(sqlite3 *db, const char *sql, const char *expected);

#endif

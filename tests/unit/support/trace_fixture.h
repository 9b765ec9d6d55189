/* A directory to record into, and ways to look at what was recorded. */
#ifndef TESTS_UNIT_SUPPORT_TRACE_FIXTURE_H
#define TESTS_UNIT_SUPPORT_TRACE_FIXTURE_H

#include "format/read/reader.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* cmocka's setup and teardown. Tests run in the directory, which is then removed. */
int enter_scratch_directory(void **state);
int leave_scratch_directory(void **state);
#define SCRATCH_TEST(test) \
    cmocka_unit_test_setup_teardown(test, enter_scratch_directory, leave_scratch_directory)

/* Fails the test if it cannot. */
struct trace_reader *open_trace(const char *path);

/* 0 if the trace has no such problem. Complete once all events are read. */
uint64_t problem_count(const struct trace_reader *reader, const char *kind);
bool has_damage(const struct trace_reader *reader);

uint64_t random_next(uint64_t *state);

#endif

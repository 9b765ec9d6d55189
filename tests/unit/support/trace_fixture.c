#include "tests/unit/support/trace_fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int enter_scratch_directory(void **state)
{
    char *path = strdup("/tmp/passtrace-test-XXXXXX");
    *state = path;
    return path != NULL && mkdtemp(path) != NULL ? chdir(path) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int leave_scratch_directory(void **state)
{
    const int result = chdir("/") | nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

struct trace_reader *open_trace(const char *path)
{
    struct error error;
    struct trace_reader *reader = trace_open(path, &error);
    if (reader == NULL)
        fail_msg("%s", error.message);
    return reader;
}

uint64_t problem_count(const struct trace_reader *reader, const char *kind)
{
    const struct trace_problem *problems = NULL;
    for (size_t i = trace_problems(reader, &problems); i > 0; i--) {
        if (strcmp(problems[i - 1].kind, kind) == 0)
            return problems[i - 1].count;
    }
    return 0;
}

bool has_damage(const struct trace_reader *reader)
{
    const struct trace_problem *problems = NULL;
    bool damaged = false;
    for (size_t i = trace_problems(reader, &problems); i > 0; i--)
        damaged = damaged || problems[i - 1].is_damage;
    return damaged;
}

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
    uint64_t value = *state += 0x9E3779B97F4A7C15U;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return value ^ value >> 31;
}

/* For programs that are run as `PROGRAM CASE`. They exit 1 if a check fails. */
#ifndef TESTS_PROGRAMS_CASES_H
#define TESTS_PROGRAMS_CASES_H

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check_at((condition), __LINE__)

static inline void check_at(int holds, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: failed\n", line);
        _exit(1);
    }
}

static inline void await_success(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

struct test_case {
    const char *name;
    void (*run)(void);
};

#define CASE(function)      \
    {                       \
#function, function \
    }
#define RUN_CASE(argc, argv, cases) run_case(argc, argv, cases, sizeof(cases) / sizeof((cases)[0]))

static inline int run_case(int argc, char **argv, const struct test_case *cases, size_t count)
{
    for (size_t i = 0; argc == 2 && i < count; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}

#endif

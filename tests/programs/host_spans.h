#ifndef TESTS_PROGRAMS_HOST_SPANS_H
#define TESTS_PROGRAMS_HOST_SPANS_H

#include "tests/programs/cases.h"

#include <passtrace.h>
#include <pthread.h>

static inline void spans(const char *text, int count)
{
    const passtrace_name name = passtrace_intern(text);
    for (int i = 0; i < count; i++) {
        passtrace_begin(name);
        passtrace_end();
    }
}

static inline pthread_t start_thread(void *(*run)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

#endif

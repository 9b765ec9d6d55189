/* Every system call that the recorder may make inside a host, itself or through the C library. */
#ifndef WRITER_PRELOAD_SECCOMP_OWN_CALLS_H
#define WRITER_PRELOAD_SECCOMP_OWN_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct own_call {
    int number;
    bool may_fail;       /* the recorder does without it, or says that it could not */
    bool knows_argument; /* then the call has a row for each value */
    uint8_t argument;
    uint32_t value;
};

extern const struct own_call own_calls[];
extern const size_t own_call_count;

/* Those that only CPU samples need. Under any filter they do without perf events. */
extern const struct own_call sampling_calls[];
extern const size_t sampling_call_count;

#endif

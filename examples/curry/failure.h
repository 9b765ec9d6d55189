/* The first error ends the program: it is printed, and control returns to main. */
#ifndef CURRY_FAILURE_H
#define CURRY_FAILURE_H

#include <setjmp.h>
#include <stdint.h>

typedef struct Position {
    const char *path;
    uint32_t line; /* 0 for the file as a whole */
} Position;

extern jmp_buf failure_target;

/* Only for the thread that set failure_target. */
__attribute__((noreturn, format(printf, 2, 3))) void fail_at(Position at, const char *format, ...);

#endif

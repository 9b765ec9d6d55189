#include "failure.h"

#include <inttypes.h>
#include <passtrace.h>
#include <stdarg.h>
#include <stdio.h>

jmp_buf failure_target;

void fail_at(Position at, const char *format, ...)
{
    passtrace_mark(passtrace_intern("error"));
    fflush(stdout);
    if (at.line == 0)
        fprintf(stderr, "%s: ", at.path);
    else
        fprintf(stderr, "%s:%" PRIu32 ": ", at.path, at.line);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    longjmp(failure_target, 1);
}

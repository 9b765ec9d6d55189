#include "builtins.h"

#include <inttypes.h>
#include <passtrace.h>
#include <stdio.h>

#define UNUSED __attribute__((unused))

static const char *string_of(const Program *program, Value value)
{
    return program->strings.items[integer_of(value)];
}

static Value print_int(const Program *program UNUSED, Position at UNUSED, Value argument)
{
    printf("%" PRId64, integer_of(argument));
    return value_of(0);
}

static Value print_string(const Program *program, Position at UNUSED, Value argument)
{
    fputs(string_of(program, argument), stdout);
    return value_of(0);
}

static Value negate(const Program *program UNUSED, Position at UNUSED, Value argument)
{
    return value_of(!integer_of(argument));
}

/* Lets a program put its own landmarks in the trace. */
static Value mark(const Program *program, Position at UNUSED, Value argument)
{
    passtrace_mark(passtrace_intern(string_of(program, argument)));
    return value_of(0);
}

static Value fail(const Program *program, Position at, Value argument)
{
    fail_at(at, "%s", string_of(program, argument));
}

const Builtin builtins[] = {
    {"print_int", TYPE_INT, TYPE_TUPLE, print_int},
    {"print_string", TYPE_STRING, TYPE_TUPLE, print_string},
    {"not", TYPE_BOOL, TYPE_BOOL, negate},
    {"mark", TYPE_STRING, TYPE_TUPLE, mark},
    {"fail", TYPE_STRING, TYPE_VARIABLE, fail},
};

const size_t builtin_count = sizeof builtins / sizeof builtins[0];

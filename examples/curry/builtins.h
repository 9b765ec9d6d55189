/* Functions written in C. Each takes one argument and does not allocate. */
#ifndef CURRY_BUILTINS_H
#define CURRY_BUILTINS_H

#include "program.h"
#include "types.h"
#include "value.h"

typedef struct Builtin {
    const char *name;
    TypeKind parameter;
    TypeKind result; /* TYPE_TUPLE is (), and TYPE_VARIABLE is any type */
    Value (*call)(const Program *program, Position at, Value argument);
} Builtin;

extern const Builtin builtins[];
extern const size_t builtin_count;

#endif

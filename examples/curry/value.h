/* Run-time values: a 63-bit integer with the low bit set, or a pointer to an object. */
#ifndef CURRY_VALUE_H
#define CURRY_VALUE_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_INTEGER (INT64_MAX / 2)

typedef union Value {
    uint64_t bits;
    struct Object *object;
} Value;

typedef enum ObjectKind {
    OBJECT_DATA,    /* the parts of a tuple, or a list's head and tail */
    OBJECT_CLOSURE, /* the function's index, then the captured variables */
    OBJECT_PARTIAL, /* the arguments so far, last to first, then the closure */
    OBJECT_MOVED,   /* during a collection: the new address */
} ObjectKind;

typedef struct Object {
    ObjectKind kind;
    uint32_t field_count; /* at least 1 */
    Value fields[];
} Object;

/* Wraps around at 63 bits. */
static inline Value value_of(int64_t integer)
{
    return (Value){.bits = (uint64_t)integer << 1 | 1};
}

static inline int64_t integer_of(Value value)
{
    return (int64_t)value.bits >> 1;
}

static inline bool is_object(Value value)
{
    return (value.bits & 1) == 0;
}

#endif

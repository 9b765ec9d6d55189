/* The public functions for arguments, requests and fibers. Parentheses keep the header's macros
 * from expanding their names. */
#include "writer/core/producer.h"
#include "writer/library/api.h"

/* Out of line, so that the common case needs no stack. */
static __attribute__((noinline)) void arg_int_uncommon(passtrace_name key, int64_t value)
{
    api()->arg_int(key, value);
}

void(passtrace_arg_int)(passtrace_name key, int64_t value)
{
    const struct record record = {.kind = RECORD_SPAN_ARG, .values = &value, .value_count = 1};
    if (!producer_try_record(TAG_RECORD, key, &record, STAMP_OF_LAST))
        arg_int_uncommon(key, value);
}

void(passtrace_arg_real)(passtrace_name key, double value)
{
    api()->arg_real(key, value);
}

void(passtrace_arg_text)(passtrace_name key, const char *value)
{
    api()->arg_text(key, value);
}

void(passtrace_async_begin)(passtrace_name name, uint64_t id)
{
    api()->async_begin(name, id);
}

void(passtrace_async_end)(uint64_t id)
{
    api()->async_end(id);
}

void(passtrace_link)(uint64_t id)
{
    api()->link(id);
}

void passtrace_fiber_switch(uint64_t fiber)
{
    api()->fiber_switch(fiber);
}

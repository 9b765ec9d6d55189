/* A server makes the same few calls from the same stacks all day. Comparing the return addresses
 * where they lay last time costs a tenth of a walk. */
#ifndef WRITER_PRELOAD_WAITS_KNOWN_STACKS_H
#define WRITER_PRELOAD_WAITS_KNOWN_STACKS_H

#include <stdint.h>

/* As current_stack(), for a thread with a lane. `place` is a variable of the hook that was called,
 * and `call` tells that hook from others. */
uint32_t stack_of_call(const void *place, const void *call);

#endif

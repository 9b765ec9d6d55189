/* The signal that samples arrive by. It is the C library's own for cancelling threads, which a host
 * cannot handle, block or wait for through that library. So the host's signals are all its own. */
#ifndef WRITER_PRELOAD_SAMPLING_HANDLER_H
#define WRITER_PRELOAD_SAMPLING_HANDLER_H

#include "writer/core/common/system.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Runs on our own stack, with every signal blocked. */
typedef void sample_function(const siginfo_t *info, const ucontext_t *context);

/* Only the first call does anything. */
void handler_install(sample_function *take_sample);

/* Takes back the samples that wait for this thread, which has the signal blocked. */
void handler_discard_pending(void);

#endif

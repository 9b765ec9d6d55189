/* Tells other tools when chosen passes begin and end: the program's callback, and perf. */
#ifndef WRITER_PROFILE_HOOKS_H
#define WRITER_PROFILE_HOOKS_H

#include "writer/passtrace.h"

void hooks_set(const char *passes, passtrace_hook *hook, void *context);

/* Returns which hooks ran, for hooks_after(). */
uint8_t hooks_before(passtrace_name pass);
void hooks_after(passtrace_name pass, uint8_t hooks);

#endif

/* Passes and tasks, and the tree that the process can print of them. */
#ifndef WRITER_PROFILE_PASSES_H
#define WRITER_PROFILE_PASSES_H

#include "writer/passtrace.h"

void pass_begin(passtrace_name name, unsigned flags, const char *detail);
void pass_end(void);

passtrace_task task_create(const char *purpose);
void task_begin(passtrace_task task);
void task_end(void);

/* Ends spans, passes and tasks alike. */
void unwind_to(unsigned depth);

#endif

/* Whether crashes are caught. actions.c stands in front of the host's choices for the fatal
 * signals, signal_stack.c gives it room, and crash.c writes what happened. */
#ifndef WRITER_LIBRARY_CRASHES_CRASHES_H
#define WRITER_LIBRARY_CRASHES_CRASHES_H

#include "writer/core/common/settings.h"

/* The program's request, for this recording and every later one. */
void crashes_catch(void);

/* Overrules any request. */
void crashes_leave_alone(void);

/* As a recording begins and ends. */
void crashes_begin(const struct settings *settings);
void crashes_end(void);
void crashes_thread_joins(void);

#endif

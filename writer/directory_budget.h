/* Keeps the traces of one file pattern within a budget, across restarts. */
#ifndef WRITER_DIRECTORY_BUDGET_H
#define WRITER_DIRECTORY_BUDGET_H

#include "writer/trace_file.h"

/* Removes the oldest recordings until the rest fit beside this one at its largest. It spares those
 * that are being written, and the newest whose process died. For the drain thread. */
void directory_trim(const struct trace_file *trace, const struct settings *settings);

#endif

/* The calls that replace the host with another program. */
#ifndef WRITER_PRELOAD_PROCESSES_EXEC_H
#define WRITER_PRELOAD_PROCESSES_EXEC_H

#include "writer/preload/processes/launch.h"

/* Ends the trace around `exec`, and returns what that does. */
int exec_launch(struct launch *launch, launch_function *exec);

#endif

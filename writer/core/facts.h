/* What a trace says of who its process is. */
#ifndef WRITER_CORE_FACTS_H
#define WRITER_CORE_FACTS_H

#include "writer/core/common/settings.h"

#include <sys/types.h>

/* The name and the command line are those that the program was started with: a server may write
 * its title over both, and its workers would then pass for their master. */
const char *facts_program(void);

/* Reads the command line, unless it is known. It opens a file, so a drain thread does it where
 * there is one. */
void facts_read_command_line(void);

/* Appends the process's identity to the definitions, whose lock must be held. Unless
 * `fork_time` is 0 the process starts then, while its parent was surely still there. */
void facts_define(const struct settings *settings, pid_t parent, int64_t fork_time);

#endif

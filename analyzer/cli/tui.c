#include "analyzer/base/executable.h"
#include "analyzer/cli/commands.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The TUI is a program of its own, so that the other commands run without ncurses. */
int command_tui(int argc, char **argv)
{
    (void)argc;
    struct error error;
    char *program = path_beside_executable("passtrace-tui", &error);
    if (!program)
        return command_fail(&error);
    argv[0] = program;
    execv(program, argv);
    command_say("%s: cannot start the TUI: %s; 'passtrace report' shows the same tree", program,
                strerror(errno));
    free(program);
    return EXIT_UNUSABLE;
}

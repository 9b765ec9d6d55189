#include "analyzer/cli/commands.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The browser is a program of its own, so that the other commands run without ncurses. */
int command_tui(int argc, char **argv)
{
    (void)argc;
    struct error error;
    char *browser = path_beside_executable("passtrace-tui", &error);
    if (!browser)
        return command_fail(&error);
    argv[0] = browser;
    execv(browser, argv);
    command_say("%s: cannot start the browser: %s; 'passtrace report' shows the same tree", browser,
                strerror(errno));
    free(browser);
    return EXIT_UNUSABLE;
}

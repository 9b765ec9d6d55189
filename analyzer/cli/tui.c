#include "analyzer/cli/inputs.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The browser is a program of its own, so that the other commands run without ncurses. */
int command_tui(int argc, char **argv)
{
    const struct command_syntax syntax = {
        .name = "tui",
        .operands = "INPUT...",
        .description = "Browses the pass tree and the ranking in the terminal. Press ? there for "
                       "the keys, and q to quit.\n\n" INPUT_HELP,
        .missing = "tui needs a trace, a directory or a database",
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    struct error error;
    char *browser = path_beside_executable("passtrace-tui", &error);
    if (!browser)
        return command_fail(&error);

    char end_of_options[] = "--";
    ARRAY(char *) words = {0};
    ARRAY_PUSH(&words, browser);
    ARRAY_PUSH(&words, end_of_options);
    for (int i = 0; i <= inputs.count; i++)
        ARRAY_PUSH(&words, inputs.words[i]);
    execv(browser, words.items);
    command_say("%s: cannot start the browser: %s; 'passtrace report' shows the same tree", browser,
                strerror(errno));
    ARRAY_FREE(&words);
    free(browser);
    return EXIT_UNUSABLE;
}

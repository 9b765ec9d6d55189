/* passtrace-tui, which `passtrace tui` starts. */
#include <locale.h>
#include <stdlib.h>

#include "analyzer/command/inputs.h"
#include "analyzer/support/memory.h"
#include "tui/app.h"

static bool browse(sqlite3 *db, const char *input_name, struct error *error)
{
    if (!terminal_enter(error))
        return false;
    style_start();
    struct app app;
    bool started = app_start(&app, db, input_name, error);
    while (started && !app.quitting) {
        key_code key = 0;
        app_draw(&app);
        if (!terminal_wait_for_key(&key))
            break;
        app_handle_key(&app, key);
    }
    terminal_leave();
    app_free(&app);
    return started;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    const struct command_option options[] = {INPUT_OPTIONS, {0}};
    const struct command_syntax syntax = {
        .name = "tui",
        .operands = "INPUT...",
        .description = "Browses the pass tree, the ranking and the tree of processes in the "
                       "terminal.\n\n" INPUT_HELP,
        .options = options,
        .missing = "tui needs a trace, a directory or a database",
        .print_more_help = page_print_help,
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    struct error error;
    if (!terminal_find(&error))
        return command_fail(&error);
    /* On the normal screen, so that errors and warnings stay readable afterwards. */
    sqlite3 *db = inputs_open(inputs, NEED_ROLL_UPS);
    if (db == NULL)
        return EXIT_UNUSABLE;

    char *input_name = inputs.count == 1
                           ? memory_format("%s", inputs.words[0])
                           : memory_format("%s and %d more", inputs.words[0], inputs.count - 1);
    bool done = browse(db, input_name, &error);
    sqlite3_close(db);
    free(input_name);
    return done ? EXIT_DONE : command_fail(&error);
}

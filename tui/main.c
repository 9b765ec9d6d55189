/* passtrace-tui, which `passtrace tui` starts. */
#include <getopt.h>
#include <locale.h>
#include <stdlib.h>

#include "analyzer/cli/command.h"
#include "analyzer/support/memory.h"
#include "tui/app.h"
#include "tui/loading.h"

static const char usage[] = "usage: passtrace tui INPUT...\n";

static const char description[] =
    "\nBrowses the pass tree and the rankings of time and allocations in the terminal.\n"
    "An INPUT is a trace, a directory of traces, a database, or - for standard input.\n\n";

static void parse_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}};
    switch (getopt_long(argc, argv, "h", options, NULL)) {
    case 'h':
        fputs(usage, stdout);
        fputs(description, stdout);
        page_print_help(stdout);
        exit(EXIT_DONE);
    case 'V':
        puts("passtrace " PASSTRACE_VERSION);
        exit(EXIT_DONE);
    case -1:
        if (optind < argc)
            return;
        say("name an INPUT to browse");
        break;
    default:
        break;
    }
    fputs(usage, stderr);
    exit(EXIT_UNUSABLE);
}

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
    parse_options(argc, argv);
    const char *const *inputs = (const char *const *)argv + optind;
    int count = argc - optind;
    char *input_name = count == 1 ? memory_format("%s", inputs[0])
                                  : memory_format("%s and %d more", inputs[0], count - 1);

    struct error error;
    sqlite3 *db = terminal_find(&error) ? loading_open(inputs, (size_t)count, &error) : NULL;
    bool done = db != NULL && browse(db, input_name, &error);
    if (!done)
        say(error.message);
    sqlite3_close(db);
    free(input_name);
    return done ? EXIT_DONE : EXIT_UNUSABLE;
}

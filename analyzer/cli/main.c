#include "analyzer/cli/commands.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
};

#define COMMAND(name, summary) {#name, command_##name, summary},
static const struct command commands[] = {EACH_COMMAND(COMMAND){NULL, NULL, NULL}};

static void print_help(FILE *out)
{
    fputs("Usage: passtrace COMMAND [OPTION]... [ARGUMENT]...\n"
          "\n"
          "Finds out which pass spent the time and the memory, also after a crash.\n"
          "\n"
          "Commands:\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-9s %s\n", command->name, command->summary);
    fputs("\n"
          "Options:\n"
          "  -h, --help     show this help; after a command, that command's\n"
          "  -V, --version  show the version\n"
          "\n"
          "To begin:\n"
          "  passtrace record -o trace -- make\n"
          "  passtrace report trace\n",
          out);
}

static int refuse_command(const char *word)
{
    command_say("there is no %s '%s'", word[0] == '-' ? "option" : "command", word);
    if (access(word, F_OK) == 0)
        command_say("to look at it, run: passtrace report %s", word);
    fputs("Commands:", stderr);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stderr, " %s", command->name);
    fputs("\nTry 'passtrace --help'.\n", stderr);
    return EXIT_UNUSABLE;
}

static int run_command(int argc, char **argv)
{
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(argv[0], command->name) != 0)
            continue;
        /* A closed pipe ends us quietly. A recorded command inherits its caller's choice. */
        if (command->run != command_record)
            signal(SIGPIPE, SIG_DFL);
        return command->run(argc, argv);
    }
    return refuse_command(argv[0]);
}

static bool is_option(const char *word, const char *letter, const char *name)
{
    return strcmp(word, letter) == 0 || strcmp(word, name) == 0;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_UNUSABLE;
    }
    if (is_option(argv[1], "-V", "--version")) {
        puts("passtrace " PASSTRACE_VERSION);
        return EXIT_DONE;
    }
    if (!is_option(argv[1], "-h", "--help") && strcmp(argv[1], "help") != 0)
        return run_command(argc - 1, argv + 1);
    if (argc == 2) {
        print_help(stdout);
        return EXIT_DONE;
    }
    char help[] = "--help";
    return run_command(2, (char *[]){argv[2], help, NULL});
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    setvbuf(stderr, NULL, _IOLBF,
            0); /* one write a line, so that lines of parallel runs stay whole */
    return command_finish(dispatch(argc, argv));
}

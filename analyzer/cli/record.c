/* passtrace record: runs a command with the preload library, a trace per process. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/record_environment.h"
#include "analyzer/cli/record_summary.h"
#include "analyzer/cli/record_watch.h"
#include "analyzer/cli/symbolize.h"
#include "analyzer/support/memory.h"

#include <errno.h>
#include <string.h>

/* As a shell's. */
enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

enum {
    ALLOC_CHOICE_OFF,
    ALLOC_CHOICE_COUNTS,
    ALLOC_CHOICE_SAMPLED,
    ALLOC_CHOICE_STACKS,
};
static const char *const alloc_choices[] = {"off", "counts", "sampled", "stacks", NULL};

struct request {
    const char *directory;
    int alloc_choice;
    bool append;
    bool replace;
    char **command;
};

static bool open_directory(struct record_directory *directory, const struct request *request,
                           struct error *error)
{
    const bool reuse = request->append || request->replace;
    char *by_default = memory_format("passtrace-%.200s", basename(request->command[0]));
    const bool opened = request->directory
                            ? record_directory_open(directory, request->directory, false, error)
                            : record_directory_open(directory, by_default, !reuse, error);
    free(by_default);
    if (opened && !reuse && record_directory_has_traces(directory))
        return error_set(error, "%s: holds traces already; pass --append or --replace",
                         directory->name);
    return opened;
}

static void save_names(struct record_directory *directory)
{
    ARRAY(char *) traces = {0};
    enum record_file kind;
    for (const char *name; (name = record_directory_next(directory, &kind));)
        if (kind == RECORD_FILE_TRACE)
            ARRAY_PUSH(&traces, memory_format("%s/%s", directory->path, name));
    if (traces.count > 0)
        symbolize_directory(directory->path, traces.items, traces.count,
                            (struct resolver_options){0}, false);
    for (size_t index = 0; index < traces.count; index++)
        free(traces.items[index]);
    ARRAY_FREE(&traces);
}

/* The exit status if the command cannot be started; else EXIT_DONE, once it has ended. */
static int run(const struct request *request, struct record_directory *directory,
               struct child *child)
{
    const char *program = request->command[0];
    const int failure = child_start(child, request->command);
    if (failure == ENOENT && !strchr(program, '/')) {
        command_say("%s: command not found", program);
        return STATUS_NOT_FOUND;
    }
    if (failure != 0) {
        command_say("%s: cannot run: %s", program, strerror(failure));
        return failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    if (request->replace)
        record_directory_remove_earlier(directory);
    record_watch(directory, child);
    save_names(directory);
    record_summarize(directory, child, program);
    return EXIT_DONE;
}

static int record(const struct request *request)
{
    struct error error;
    struct record_directory directory;
    struct record_environment environment = {0};
    struct child child = {0};
    const bool ready = open_directory(&directory, request, &error) &&
                       record_environment_set(&environment, directory.path,
                                              alloc_choices[request->alloc_choice], &error);
    const int status = ready ? run(request, &directory, &child) : command_fail(&error);
    record_environment_release(&environment, child.left_processes);
    record_directory_close(&directory, child.left_processes);
    return child.ended ? child_mirror_ending(&child) : status;
}

int command_record(int argc, char **argv)
{
    struct request request = {.alloc_choice = ALLOC_CHOICE_STACKS};
    const struct command_option options[] = {
        {.name = "output",
         .letter = 'o',
         .value_name = "DIR",
         .help = "where the traces go (default: a new directory, passtrace-CMD)",
         .text = &request.directory},
        {.name = "alloc",
         .help = "what to record of allocations (default: stacks)",
         .choice = &request.alloc_choice,
         .choices = alloc_choices},
        {.name = "append", .help = "add to the traces in DIR", .flag = &request.append},
        {.name = "replace", .help = "remove the traces in DIR", .flag = &request.replace},
        {0},
    };
    const struct command_syntax syntax = {
        .name = "record",
        .operands = "-- CMD...",
        .description = "Runs a dynamically linked command and records it and its children, a "
                       "trace per process. Exits as the command did.",
        .options = options,
        .missing = "no command to record",
        .options_first = true,
    };
    request.command = command_parse(&syntax, argc, argv).words;
    if (request.append && request.replace)
        return command_usage_error(&syntax, "--append and --replace exclude each other");
    return record(&request);
}

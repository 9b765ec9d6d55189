#include "analyzer/cli/symbolize.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/units.h"
#include "analyzer/cli/commands.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/symbols/perf_map.h"
#include "analyzer/symbols/symbols_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    PROBLEMS_SAID = 3 /* unless verbose */
};

static void name_place(void *symbols, struct code_place place)
{
    const char *problem = NULL;
    symbols_find(symbols, place.module, place.kind, place.offset, &problem);
}

static bool name_trace(struct symbols *symbols, const char *path, trace_visit *visit, void *context,
                       struct error *error)
{
    struct trace_reader *reader = trace_open(path, error);
    if (reader == NULL)
        return false;
    symbols_visit_places(symbols, reader, name_place, symbols);
    struct error map_error;
    if (!perf_map_read(symbols, trace_process(reader), path, &map_error))
        command_say("%s", map_error.message);
    const bool failed = trace_failed(reader, error);
    if (visit != NULL)
        visit(context, reader);
    trace_close(reader);
    return !failed;
}

static size_t named_places(const struct named_module *module)
{
    size_t named = 0;
    for (size_t point = 0; point < module->points.count; point++)
        named += !module->points.items[point].is_guess;
    return named;
}

/* Of the binaries that were asked for names just now. */
static void say_problems(const struct symbols *symbols, const char *directory, size_t most)
{
    size_t count = 0;
    for (size_t index = 0; index < symbols->modules.count; index++) {
        const struct named_module *module = symbols->modules.items[index];
        const bool is_unnamed = named_places(module) < module->points.count;
        if (module->binary != NULL && (is_unnamed || module->debug_problem != NULL) &&
            count++ < most)
            command_say("%s",
                        is_unnamed ? resolver_problem(module->binary) : module->debug_problem);
    }
    if (count > most)
        command_say("and %zu more; `passtrace symbolize %s` lists them", count - most, directory);
}

static void say_outcome(const struct symbols *symbols, const char *directory)
{
    int64_t saved = 0;
    for (size_t index = 0; index < symbols->modules.count; index++)
        saved += (int64_t)named_places(symbols->modules.items[index]);
    if (symbols->modules.count == 0)
        command_say("%s: no stacks or traced functions to name", directory);
    else
        command_say("%s/" SYMBOLS_FILE_NAME " names %s place%s in the code", directory,
                    readable_exact(saved).text, plural(saved));
}

bool symbolize_directory(const char *directory, char *const *traces, size_t count,
                         struct head_start start, bool verbose, trace_visit *visit, void *context)
{
    /* Runs that share the directory take turns, so that each keeps the others' names. */
    const int lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    struct symbols symbols = {.resolver = start.resolver, .will_save = true};
    struct error error;
    bool saved = symbols_enter(&symbols, directory, &error);
    for (size_t index = 0; saved && verbose && index < symbols.modules.count; index++)
        if (!perf_map_is_module(symbols.modules.items[index]))
            symbols_improve(&symbols, symbols.modules.items[index]);
    for (size_t index = 0; index < start.place_count; index++) {
        struct code_place place = start.places[index];
        place.module = symbols_module(&symbols, place.module->path, place.module->build_id);
        name_place(&symbols, place);
    }
    size_t unread = 0;
    for (size_t index = 0; index < count; index++) {
        struct error its_error;
        if (!name_trace(&symbols, traces[index], visit, context, &its_error) && verbose) {
            command_fail(&its_error);
            unread++;
        }
    }
    say_problems(&symbols, directory, verbose ? SIZE_MAX : PROBLEMS_SAID);
    saved = saved && symbols_file_write(&symbols, directory, &error);
    if (!saved)
        command_fail(&error);
    else if (verbose && unread < count)
        say_outcome(&symbols, directory);
    symbols_free(&symbols);
    if (lock >= 0)
        close(lock);
    return saved && unread < count;
}

/* Takes the traces from `*next` on that share a directory. */
static bool symbolize_neighbours(const input_files *traces, size_t *next)
{
    if (traces->items[*next].spool >= 0) {
        command_say("%s: a stream has no directory to save names in",
                    traces->items[(*next)++].name);
        return false;
    }
    char *directory = symbols_directory_of(traces->items[*next].path);
    ARRAY(char *) paths = {0};
    for (bool same = true; same && *next < traces->count; *next += same) {
        char *its = symbols_directory_of(traces->items[*next].path);
        same = strcmp(its, directory) == 0;
        if (same)
            ARRAY_PUSH(&paths, traces->items[*next].path);
        free(its);
    }
    const struct head_start start = {.resolver = resolver_new(inputs_symbol_options)};
    const bool saved =
        symbolize_directory(directory, paths.items, paths.count, start, true, NULL, NULL);
    ARRAY_FREE(&paths);
    free(directory);
    return saved;
}

int command_symbolize(int argc, char **argv)
{
    const struct command_option options[] = {SYMBOL_OPTIONS, {0}};
    const struct command_syntax syntax = {
        .name = "symbolize",
        .operands = "TRACE...",
        .description = "Saves the function, file and line of each address in the traces to "
                       "" SYMBOLS_FILE_NAME " beside them, so that the binaries can be rebuilt or "
                       "left behind. Names that are saved already stay, unless debug files now "
                       "give better ones.",
        .options = options,
        .missing = "symbolize needs a trace or a directory",
    };
    input_files traces;
    if (!inputs_list_traces(command_parse(&syntax, argc, argv), TRACES_TO_CHANGE, &traces))
        return EXIT_UNUSABLE;
    bool saved = true;
    for (size_t next = 0; next < traces.count;)
        saved &= symbolize_neighbours(&traces, &next);
    input_files_free(&traces);
    return saved ? EXIT_DONE : EXIT_UNUSABLE;
}

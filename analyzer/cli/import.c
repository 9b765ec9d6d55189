#include "analyzer/cli/commands.h"
#include "analyzer/command/inputs.h"

#include <string.h>

/* NULL if there is none. */
static const char *find_mistake(const struct import_request *request)
{
    if (!request->target || !*request->target)
        return "import needs -o DB, the database to write";
    if (strcmp(request->target, "-") == 0)
        return "a database cannot go to standard output; name a file";
    if (request->append && request->replace)
        return "--append and --replace exclude each other";
    if (request->label && request->label[strspn(request->label, "0123456789")] == '\0')
        return "a label needs more than digits, or --run would take it for a number";
    return NULL;
}

int command_import(int argc, char **argv)
{
    struct import_request request = {0};
    bool allocations = false;
    const struct command_option options[] = {
        {"output", 'o', "DB", .text = &request.target, .help = "the database to write"},
        {"append", .flag = &request.append,
         .help = "add a run to DB, or create it; skips the inputs that it has"},
        {"replace", .flag = &request.replace, .help = "replace DB if it is a passtrace database"},
        {"label", 0, "TEXT", .text = &request.label, .help = "name the new run, for --run"},
        {"allocations", .flag = &allocations,
         .help = "add a row per allocation, with its lifetime"},
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "import",
        .operands = "INPUT... -o DB",
        .description =
            "Loads traces into a SQLite database, which any SQLite client reads and "
            "every other command opens at once. The database appears or changes whole or not at "
            "all.\n\nAn INPUT is a trace, a directory of traces, or - for standard input. Each "
            "run-K directory of record --repeat becomes a run of its own.",
        .options = options,
        .missing = "import needs a trace or a directory",
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    const char *mistake = find_mistake(&request);
    if (mistake)
        return command_usage_error(&syntax, "%s", mistake);
    return inputs_import(inputs, allocations ? NEED_ALLOCATIONS : NEED_SPANS, &request)
               ? EXIT_DONE
               : EXIT_UNUSABLE;
}

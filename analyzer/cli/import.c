#include "analyzer/cli/commands.h"
#include "analyzer/command/inputs.h"

#include <string.h>

int command_import(int argc, char **argv)
{
    const char *target = NULL;
    bool replace = false;
    bool allocations = false;
    const struct command_option options[] = {
        {"output", 'o', "DB", .text = &target, .help = "the database to write"},
        {"replace", .flag = &replace, .help = "replace DB if it is a passtrace database"},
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
            "every other command opens at once. The database appears whole or not at "
            "all.\n\nAn INPUT is a trace, a directory of traces, or - for standard input.",
        .options = options,
        .missing = "import needs a trace or a directory",
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    if (!target || !*target)
        return command_usage_error(&syntax, "import needs -o DB, the database to write");
    if (strcmp(target, "-") == 0)
        return command_usage_error(&syntax, "a database cannot go to standard output; name a file");
    return inputs_import(inputs, allocations ? NEED_ALLOCATIONS : NEED_SPANS, target, replace)
               ? EXIT_DONE
               : EXIT_UNUSABLE;
}

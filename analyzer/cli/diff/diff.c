/* passtrace diff: what changed between two sides, and a gate for CI. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/diff/judging.h"
#include "analyzer/frontend/measure_help.h"

#include <string.h>

int command_diff(int argc, char **argv)
{
    struct judging judging = judging_defaults();
    const char *runs[SIDES] = {0};
    const struct command_option options[] = {
        JUDGING_OPTIONS(judging),
        {"paired", 0, .flag = &judging.request.is_paired,
         .help = "the sides' runs took turns (default: told by when they started)"},
        {"old-run", 0, "RUN", .text = &runs[OLD],
         .help = "take from OLD only the runs with this number or label"},
        {"new-run", 0, "RUN", .text = &runs[NEW], .help = "likewise from NEW"},
        SELECTION_OPTIONS,
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "diff",
        .operands = "OLD NEW",
        .description =
            "Shows what changed from OLD to NEW, largest change first. Where a side has "
            "several runs, as from record --repeat, each change has a confidence "
            "interval, and noise does not fail.\n\nOLD and NEW are each an INPUT. " INPUT_HELP,
        .options = options,
        .print_more_help = measures_print_help,
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    if (inputs.count != SIDES)
        return command_usage_error(&syntax, "diff needs two inputs, not %d", inputs.count);
    if (strcmp(inputs.words[OLD], "-") == 0 && strcmp(inputs.words[NEW], "-") == 0)
        return command_usage_error(&syntax, "only one side can be standard input");
    struct error error;
    if (!judging_begin(&judging, &error))
        return command_usage_error(&syntax, "%s", error.message);

    const char *of_both = inputs_run;
    bool loaded = true;
    for (enum side side = OLD; loaded && side < SIDES; side++) {
        inputs_run = runs[side] ? runs[side] : of_both;
        loaded = judging_add_runs(&judging, side, inputs.words[side]);
    }
    const int status = loaded && judging_look(&judging) ? judging_report(&judging) : EXIT_UNUSABLE;
    judging_end(&judging);
    return status;
}

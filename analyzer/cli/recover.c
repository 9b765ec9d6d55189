#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/cli/commands.h"
#include "analyzer/frontend/inputs.h"
#include "format/read/reader.h"
#include "format/read/ring/fold.h"

static bool is_trace(const struct input_file *file, struct error *error)
{
    struct trace_reader *reader = inputs_open_trace(file, error);
    if (reader)
        trace_close(reader);
    return reader != NULL;
}

static enum fold_outcome recover_file(const struct input_file *file)
{
    struct error error;
    uint64_t events = 0;
    enum fold_outcome outcome = FOLD_FAILED;
    if (file->spool >= 0)
        error_set(&error, "%s: a pipe has no ring file; name the trace itself", file->name);
    else
        outcome = trace_fold(file->path, NULL, &events, &error);
    if (outcome == FOLD_NO_RING && file->named && !is_trace(file, &error))
        outcome = FOLD_FAILED;

    if (outcome == FOLD_DONE) {
        text_print(stdout, file->name);
        printf(": recovered %s event%s\n", readable_exact((int64_t)events).text,
               plural((int64_t)events));
    } else if (outcome == FOLD_STILL_ALIVE) {
        command_say("%s: its process is still recording, so it is left as it is", file->name);
    } else if (outcome == FOLD_FAILED) {
        command_fail(&error);
    }
    return outcome;
}

int command_recover(int argc, char **argv)
{
    const struct command_syntax syntax = {
        .name = "recover",
        .operands = "TRACE...",
        .description = "Moves the events that a killed process left in its ring file into its "
                       "trace, and removes the ring file, so that the trace can travel alone. The "
                       "other commands read the pair without this step.\n\nA TRACE is a trace, a "
                       "ring file or a directory of them.",
        .missing = "recover needs a trace, a ring file or a directory",
    };
    input_files traces;
    if (!inputs_list_traces(command_parse(&syntax, argc, argv), TRACES_TO_CHANGE, &traces))
        return EXIT_UNUSABLE;
    bool failed = false;
    bool found_ring = false;
    for (size_t i = 0; i < traces.count; i++) {
        const enum fold_outcome outcome = recover_file(&traces.items[i]);
        failed |= outcome == FOLD_FAILED;
        found_ring |= outcome != FOLD_NO_RING;
    }
    input_files_free(&traces);
    if (!found_ring)
        puts("Nothing to recover: there is no ring file.");
    return failed ? EXIT_UNUSABLE : EXIT_DONE;
}

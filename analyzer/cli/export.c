#include "analyzer/export/export.h"
#include "analyzer/base/memory.h"
#include "analyzer/cli/commands.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/measure_help.h"
#include "analyzer/frontend/progress.h"
#include "analyzer/query/code/time_facts.h"
#include "analyzer/query/processes.h"
#include "analyzer/query/rows.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    NOT_GIVEN = -1
};

static volatile sig_atomic_t caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

static bool on_progress(void *context, uint64_t written)
{
    progress_show(context, written, 0);
    return !caught_signal;
}

static void on_warning(void *context, const char *message)
{
    progress_clear(context);
    command_say("%s", message);
}

/* A stop signal cancels the export, which cleans up after itself. A second one does not wait. */
static void catch_stop_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], SIG_IGN) != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

/* Paths tell nothing of samples and waits if the program has no spans of its own. */
static bool choose_key(sqlite3 *db, struct export_options *options, struct error *error)
{
    struct time_facts time;
    int64_t recorded = 0;
    if (!time_facts_load(db, &time, error) || !processes_count(db, &recorded, error))
        return false;
    if (time_facts_any(&time) && !time.has_spans && (options->value || recorded == 0))
        options->by = BY_STACK;
    return true;
}

static bool may_be_sampled(const char *value)
{
    const struct measure *measure = value ? measure_find(value, BY_STACK) : NULL;
    return value == NULL || (measure && !measure->weights->has_heaps);
}

static bool open_base(struct export_options *options, enum inputs_need need)
{
    char *name = memory_format("%s", options->base_name);
    options->base = inputs_open((struct operands){(char *[]){name, NULL}, 1}, need);
    if (!options->base && (selection_is_set(&inputs_selection) || inputs_run))
        command_say("that concerns %s; --run and the selection apply to --base too", name);
    free(name);
    return options->base != NULL;
}

/* `db` adds its runs up, so it serves only where there is one. */
static bool open_side(struct operands inputs, sqlite3 *const *db, run_connections *opened,
                      struct diff_side *side)
{
    struct error error;
    int64_t runs = 0;
    *side = (struct diff_side){db, 1};
    if (!rows_each(*db, "SELECT count(DISTINCT run) FROM input", row_take_number, &runs, &error)) {
        command_fail(&error);
        return false;
    }
    if (runs <= 1)
        return true;
    if (!inputs_can_read_again(inputs)) {
        command_say("the runs from a pipe cannot be compared; import them first");
        return false;
    }
    const bool complete = inputs_open_runs(inputs, NEED_ROLL_UPS, opened);
    *side = (struct diff_side){opened->items, opened->count};
    return complete;
}

static bool open_sides(struct operands inputs, sqlite3 *const *db, struct export_options *options,
                       run_connections *old, run_connections *new)
{
    char *name = memory_format("%s", options->base_name);
    const bool opened = open_side((struct operands){(char *[]){name, NULL}, 1}, &options->base, old,
                                  &options->old_runs) &&
                        open_side(inputs, db, new, &options->new_runs);
    free(name);
    return opened;
}

static int run_export(struct operands inputs, struct export_options options, bool by_is_given)
{
    struct error error;
    if (!export_check_target(&options, &error))
        return command_fail(&error);
    const bool chooses_key = options.format->has_stacks && !by_is_given && !options.overlapping &&
                             may_be_sampled(options.value);
    inputs_expect_measures(options.value, options.by);
    const enum inputs_need need = !options.format->has_stacks ? NEED_SPANS
                                  : chooses_key               ? NEED_STACKS
                                                              : inputs_need_by(options.by);
    sqlite3 *db = inputs_open(inputs, need);
    run_connections old_runs = {0};
    run_connections new_runs = {0};
    if (!db || (options.base_name && !open_base(&options, need)) ||
        (options.base && options.format->judges &&
         !open_sides(inputs, &db, &options, &old_runs, &new_runs))) {
        inputs_close_runs(&old_runs);
        inputs_close_runs(&new_runs);
        sqlite3_close(options.base);
        sqlite3_close(db);
        return EXIT_UNUSABLE;
    }
    char *name = inputs.count > 1
                     ? memory_format("%s and %d more", inputs.words[0], inputs.count - 1)
                     : memory_format("%s", inputs.words[0]);
    char *selection =
        selection_is_set(&inputs_selection) ? selection_words(&inputs_selection) : NULL;
    options.inputs_name = name;
    options.selection = selection;
    struct progress progress = progress_begin("exporting");
    options.progress = on_progress;
    options.warn = on_warning;
    options.context = &progress;
    if (strcmp(options.target, "-") != 0)
        catch_stop_signals();
    const bool written =
        (!chooses_key || choose_key(db, &options, &error)) && export_write(db, &options, &error);
    progress_clear(&progress);
    inputs_close_runs(&old_runs);
    inputs_close_runs(&new_runs);
    sqlite3_close(db);
    sqlite3_close(options.base);
    free(name);
    free(selection);
    if (caught_signal)
        raise(caught_signal);
    return written ? EXIT_DONE : command_fail(&error);
}

/* NULL if the options go together. */
static const char *find_conflict(const struct export_options *options, bool by_is_given)
{
    const bool to_standard_output = strcmp(options->target, "-") == 0;
    if (!options->format->has_stacks && (by_is_given || options->value || options->overlapping))
        return "--by, --value and --overlapping need --to svg, folded or pprof";
    if (options->by == BY_STACK && options->overlapping)
        return "--overlapping needs --by path";
    if (options->base_name && !options->format->takes_base)
        return "--base needs --to svg or html";
    if (options->machine && (options->format != &tables_export || !*options->machine))
        return "--machine needs a name, and --to tables";
    if (options->format->write_directory && (to_standard_output || options->replace))
        return "tables go into a new directory: neither -o - nor --replace applies";
    if (options->format->is_gzipped && to_standard_output && isatty(STDOUT_FILENO))
        return "this format is binary; name a file, or redirect standard output";
    return NULL;
}

#define EXPORT_NAME(name) #name,
#define EXPORT_WORD(name) " " #name
#define EXPORT_FORMAT(name) &name##_export,
static const char *const format_names[] = {EACH_EXPORT(EXPORT_NAME) NULL};
static const struct export_format *const formats[] = {EACH_EXPORT(EXPORT_FORMAT)};

int command_export(int argc, char **argv)
{
    static const char *const keys[] = {"path", "stack", NULL};
    struct export_options chosen = {0};
    int format = NOT_GIVEN;
    int by = NOT_GIVEN;
    const struct command_option options[] = {
        {"to", 't', .choice = &format, .choices = format_names,
         .help = "Chrome trace JSON, folded stacks, a page to share, a pprof profile, a flame "
                 "graph, or tables for Spark"},
        {"output", 'o', "OUT", .text = &chosen.target,
         .help = "the file to write, with gzip if it ends in .gz, or - for standard output; for "
                 "tables, a new directory"},
        {"replace", .flag = &chosen.replace, .help = "replace OUT if it is a file"},
        {"by", 'b', .choice = &by, .choices = keys,
         .help = "a stack is a path of spans, or of functions (default: path, but for samples and "
                 "waits without spans)"},
        {"value", 0, "MEASURE", .text = &chosen.value,
         .help = "what a flame graph and folded stacks count, and pprof shows first (default: "
                 "total, or else alloc)"},
        {"overlapping", .flag = &chosen.overlapping,
         .help = "add the paths of async and side tracks, whose time others count too"},
        {"base", 0, "OLD", .text = &chosen.base_name, .help = "show what changed since this INPUT"},
        {"machine", 0, "NAME", .text = &chosen.machine,
         .help = "the tables' partition (default: the host that recorded, or else this one)"},
        SELECTION_OPTIONS,
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "export",
        .operands = "INPUT... --to FORMAT -o OUT",
        .description = "Writes a page to share, a timeline for trace viewers, stacks for flame "
                       "graphs and pprof, or "
                       "tables that join those of other machines. OUT appears whole or not at "
                       "all.\n\n" INPUT_HELP,
        .options = options,
        .print_more_help = measures_print_help,
        .missing = "export needs a trace, a directory or a database",
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    if (format == NOT_GIVEN)
        return command_usage_error(&syntax,
                                   "export needs --to, with one of" EACH_EXPORT(EXPORT_WORD));
    if (!chosen.target || !*chosen.target)
        return command_usage_error(&syntax, "export needs -o OUT; - is standard output");
    chosen.format = formats[format];
    chosen.by = by != NOT_GIVEN && strcmp(keys[by], "stack") == 0 ? BY_STACK : BY_PATH;
    if (chosen.by == BY_STACK && chosen.value && chosen.format->has_stacks &&
        !measure_find(chosen.value, BY_STACK))
        return command_usage_error(&syntax, "--by stack has %s; '%s' needs --by path",
                                   measure_names(BY_STACK, true).text, chosen.value);
    const char *conflict = find_conflict(&chosen, by != NOT_GIVEN);
    return conflict ? command_usage_error(&syntax, "%s", conflict)
                    : run_export(inputs, chosen, by != NOT_GIVEN);
}

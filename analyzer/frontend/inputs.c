#include "analyzer/frontend/inputs.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/scratch_tree.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/progress.h"
#include "analyzer/query/code/ranking.h"
#include "analyzer/query/selection/apply.h"
#include "analyzer/readers/format.h"
#include "format/read/reader.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct resolver_options inputs_symbol_options;
const char *inputs_format;
const char *inputs_run;
struct selection inputs_selection;

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught_signal;

struct loading {
    struct progress progress;
    struct load_options options;
    struct sigaction saved[COUNT_OF(stop_signals)];
};

const char *inputs_format_help(void)
{
    static char help[sizeof(struct format_names) + 64];
    snprintf(help, sizeof help, "read only one of the formats %s (default: told by content)",
             input_format_names().text);
    return help;
}

static void stop_now(int number)
{
    (void)number;
    raise(caught_signal);
}

/* Some steps, such as walking a directory, report no progress: a load gets a second to stop. */
static void note_signal(int number)
{
    caught_signal = number;
    signal(SIGALRM, stop_now);
    alarm(1);
}

static bool on_progress(void *context, uint64_t done, uint64_t total)
{
    progress_show(context, done, total);
    return !caught_signal;
}

/* The runs of one input are loaded one by one, and each would repeat what concerns them all. */
static void on_warning(void *context, const char *message)
{
    static struct intern_table said;
    const size_t count = said.texts.count;
    if (intern(&said, message, strlen(message)) <= count)
        return;
    if (context)
        progress_clear(context);
    command_say("%s", message);
}

struct load_options inputs_load_options(enum inputs_need need,
                                        bool (*progress)(void *, uint64_t, uint64_t), void *context)
{
    return (struct load_options){.spans = need >= NEED_SPANS,
                                 .only_paths = need == NEED_PATHS,
                                 .stacks = need >= NEED_STACKS,
                                 .allocations = need >= NEED_ALLOCATIONS,
                                 .symbols = inputs_symbol_options,
                                 .format = inputs_format,
                                 .run = inputs_run,
                                 .progress = progress,
                                 .context = context};
}

/* A stop signal cancels the load, which cleans up after itself. A second one does not wait. */
static void loading_begin(struct loading *loading, enum inputs_need need)
{
    loading->progress = progress_begin("reading");
    loading->options = inputs_load_options(need, on_progress, &loading->progress);
    loading->options.warn = on_warning;
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        sigaction(stop_signals[i], NULL, &loading->saved[i]);
        if (loading->saved[i].sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &action, NULL);
    }
}

static void loading_end(struct loading *loading, bool loaded, const struct error *error)
{
    progress_clear(&loading->progress);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaction(stop_signals[i], &loading->saved[i], NULL);
    if (caught_signal)
        raise(caught_signal);
    if (!loaded)
        command_fail(error);
}

enum inputs_need inputs_need_by(enum row_key key)
{
    return key == BY_FILE     ? NEED_SPANS
           : key == BY_STACK  ? NEED_STACKS
           : key == BY_DETAIL ? NEED_ROLL_UPS
                              : NEED_PATHS;
}

enum inputs_need inputs_need_for(const struct selection *selection, enum inputs_need at_least)
{
    const enum inputs_need need = selection_splits_processes(selection) ? NEED_ALLOCATIONS
                                  : selection_is_set(selection)         ? NEED_SPANS
                                                                        : NEED_PATHS;
    return need > at_least ? need : at_least;
}

/* `growth` or `live`, if the command will ask for either. */
static struct {
    const struct measure *measure;
    enum row_key by;
} expected;

void inputs_expect_measures(const char *names, enum row_key by)
{
    char *copy = memory_format("%s", names ? names : "");
    for (char *rest = copy; rest != NULL;) {
        const struct measure *measure = measure_find(strsep(&rest, ","), by);
        if (measure && figure_counts_older_blocks(measure_figure(measure)) &&
            (expected.measure == NULL || measure->is_signed))
            expected.measure = measure;
    }
    free(copy);
    expected.by = by;
    inputs_selection.keeps_holders = expected.measure != NULL;
}

/* On standard error, so that it goes with every command and format. */
static sqlite3 *warn_of_live_blocks(sqlite3 *db)
{
    struct allocation_facts facts = {0};
    struct error error;
    if (db == NULL || expected.measure == NULL)
        return db;
    if (!allocation_facts_load(db, &facts, &error)) {
        command_fail(&error);
        sqlite3_close(db);
        return NULL;
    }
    const char *caveat = allocation_live_caveat(&facts, expected.measure,
                                                !key_is_code(expected.by) ||
                                                    inputs_selection.of[SELECT_IN] != NULL ||
                                                    inputs_selection.of[SELECT_THREAD] != NULL);
    if (caveat != NULL)
        on_warning(NULL, caveat);
    return db;
}

void inputs_print_selection(void)
{
    if (!selection_is_set(&inputs_selection))
        return;
    char *words = selection_words(&inputs_selection);
    fputs("Selection: ", stdout);
    text_print(stdout, words);
    fputs("\n\n", stdout);
    free(words);
}

/* Before a load, which may be long. */
static bool check_selection(void)
{
    struct error error;
    if (selection_check(&inputs_selection, &error))
        return true;
    command_fail(&error);
    return false;
}

/* Closes the connection if it fails. A command that needs no span reads none. */
static sqlite3 *select_in(sqlite3 *db, enum inputs_need need)
{
    struct selection_outcome outcome;
    struct error error;
    if (db == NULL || !selection_is_set(&inputs_selection))
        return warn_of_live_blocks(db);
    if (!selection_apply(db, &inputs_selection, need >= NEED_SPANS ? SELECT_ROWS : SELECT_TOTALS,
                         &outcome, &error)) {
        command_fail(&error);
        sqlite3_close(db);
        return NULL;
    }
    if (outcome.caveat.message[0] != '\0')
        on_warning(NULL, outcome.caveat.message);
    return warn_of_live_blocks(db);
}

static sqlite3 *open_with(struct operands inputs, enum inputs_need need, struct build_costs *costs)
{
    struct loading loading;
    struct error error;
    if (!check_selection())
        return NULL;
    loading_begin(&loading, inputs_need_for(&inputs_selection, need));
    loading.options.build_costs = costs;
    sqlite3 *db = load_open((const char *const *)inputs.words, (size_t)inputs.count,
                            &loading.options, &error);
    loading_end(&loading, db != NULL, &error);
    return select_in(db, need);
}

sqlite3 *inputs_open(struct operands inputs, enum inputs_need need)
{
    return open_with(inputs, need, NULL);
}

sqlite3 *inputs_open_build(struct operands inputs, struct build_costs *costs)
{
    return open_with(inputs, NEED_SPANS, selection_is_set(&inputs_selection) ? NULL : costs);
}

bool inputs_import(struct operands inputs, enum inputs_need need,
                   const struct import_request *request)
{
    struct loading loading;
    struct error error;
    loading_begin(&loading, need);
    loading.options.replace = request->replace;
    loading.options.append = request->append;
    loading.options.label = request->label;
    loading.options.filter = request->filter;
    const bool imported = load_import((const char *const *)inputs.words, (size_t)inputs.count,
                                      request->target, &loading.options, &error);
    loading_end(&loading, imported, &error);
    return imported;
}

bool inputs_list_runs(struct operands inputs, struct runs *runs)
{
    struct loading loading;
    struct error error;
    loading_begin(&loading, NEED_ROLL_UPS);
    const bool listed = runs_list(runs, (const char *const *)inputs.words, (size_t)inputs.count,
                                  &loading.options, &error);
    loading_end(&loading, listed, &error);
    return listed;
}

sqlite3 *inputs_open_run(struct runs *runs, size_t index, enum inputs_need need)
{
    struct loading loading;
    struct error error;
    if (!check_selection())
        return NULL;
    loading_begin(&loading, inputs_need_for(&inputs_selection, need));
    sqlite3 *db = runs_open(runs, index, &loading.options, &error);
    loading_end(&loading, db != NULL, &error);
    return select_in(db, need);
}

bool inputs_open_runs(struct operands inputs, enum inputs_need need, run_connections *opened)
{
    /* Each connection holds a descriptor. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    struct runs runs;
    if (!inputs_list_runs(inputs, &runs))
        return false;
    size_t count = 0;
    for (sqlite3 *db; count < runs.list.count && (db = inputs_open_run(&runs, count, need));
         count++)
        ARRAY_PUSH(opened, db);
    const bool complete = count == runs.list.count;
    if (!complete && selection_is_set(&inputs_selection))
        command_say("that concerns %s; the selection applies to each run of both sides",
                    inputs.words[0]);
    runs_free(&runs);
    return complete && count > 0;
}

void inputs_close_runs(run_connections *opened)
{
    for (size_t i = 0; i < opened->count; i++)
        sqlite3_close(opened->items[i]);
    ARRAY_FREE(opened);
}

bool inputs_can_read_again(struct operands inputs)
{
    bool can = true;
    struct stat status;
    for (int i = 0; can && i < inputs.count; i++)
        can = strcmp(inputs.words[i], "-") != 0 &&
              (stat(inputs.words[i], &status) != 0 || !S_ISFIFO(status.st_mode));
    return can;
}

bool inputs_list_traces(struct operands inputs, enum trace_use use, input_files *traces)
{
    const struct load_options options = {.warn = on_warning, .in_place = use == TRACES_TO_CHANGE};
    struct error error;
    *traces = (input_files){0};
    if (load_list_traces((const char *const *)inputs.words, (size_t)inputs.count, &options, traces,
                         &error))
        return true;
    input_files_free(traces);
    command_fail(&error);
    return false;
}

struct trace_reader *inputs_open_trace(const struct input_file *file, struct error *error)
{
    struct error cause;
    struct trace_reader *reader = trace_open(file->path, &cause);
    if (reader)
        return reader;
    const size_t path_size = strlen(file->path);
    if (strncmp(cause.message, file->path, path_size) == 0)
        error_set(error, "%s%s", file->name, cause.message + path_size);
    else
        *error = cause;
    scratch_tree_reword_error(error);
    return NULL;
}

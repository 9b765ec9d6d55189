#include "analyzer/frontend/inputs.h"

#include "analyzer/base/intern.h"
#include "analyzer/frontend/progress.h"
#include "analyzer/readers/format.h"
#include "format/read/reader.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

struct resolver_options inputs_symbol_options;
const char *inputs_format;
const char *inputs_run;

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

/* A stop signal cancels the load, which cleans up after itself. A second one does not wait. */
static void loading_begin(struct loading *loading, enum inputs_need need)
{
    loading->progress = progress_begin("reading");
    loading->options = (struct load_options){.spans = need >= NEED_SPANS,
                                             .stacks = need >= NEED_STACKS,
                                             .allocations = need >= NEED_ALLOCATIONS,
                                             .symbols = inputs_symbol_options,
                                             .format = inputs_format,
                                             .run = inputs_run,
                                             .progress = on_progress,
                                             .warn = on_warning,
                                             .context = &loading->progress};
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

sqlite3 *inputs_open(struct operands inputs, enum inputs_need need)
{
    struct loading loading;
    struct error error;
    loading_begin(&loading, need);
    sqlite3 *db = load_open((const char *const *)inputs.words, (size_t)inputs.count,
                            &loading.options, &error);
    loading_end(&loading, db != NULL, &error);
    return db;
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
    loading_begin(&loading, need);
    sqlite3 *db = runs_open(runs, index, &loading.options, &error);
    loading_end(&loading, db != NULL, &error);
    return db;
}

bool inputs_list_traces(struct operands inputs, input_files *traces)
{
    const struct load_options options = {.warn = on_warning};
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
    return NULL;
}

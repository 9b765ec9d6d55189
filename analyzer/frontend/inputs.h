/* Loads a command's INPUTs, with warnings, progress on a terminal, and a clean Ctrl-C. */
#ifndef ANALYZER_FRONTEND_INPUTS_H
#define ANALYZER_FRONTEND_INPUTS_H

#include "analyzer/frontend/command.h"
#include "analyzer/import/runs.h"
#include "analyzer/model/measure.h"
#include "analyzer/model/selection.h"

#define INPUT_HELP                                                                            \
    "An INPUT is a trace, a compiler's profile, a directory or archive of them, a database, " \
    "or - for standard input."

enum inputs_need {
    NEED_PATHS, /* the roll-ups, less what sink_keep_only_paths() leaves out */
    NEED_ROLL_UPS,
    NEED_STACKS,
    NEED_SPANS,       /* and stacks */
    NEED_ALLOCATIONS, /* and both */
};

/* The least that has the rows of a ranking or a comparison by this key. */
enum inputs_need inputs_need_by(enum row_key key);

/* Where binaries are looked for: what the rows of SYMBOL_OPTIONS set, and every load uses. */
extern struct resolver_options inputs_symbol_options;

/* What --input-format and --run set. */
extern const char *inputs_format;
extern const char *inputs_run;

/* What SELECTION_OPTIONS set. Each connection that is opened here shows only that. */
extern struct selection inputs_selection;

/* Before a load: the measures that will be asked for, with commas between. May be NULL.
 * Each connection that is opened then warns of what its input cannot tell of them. */
void inputs_expect_measures(const char *names, enum row_key by);

/* What a selection needs to be loaded. */
enum inputs_need inputs_need_for(const struct selection *selection, enum inputs_need at_least);

/* For a load by the command's options. It gives no warnings. */
struct load_options inputs_load_options(enum inputs_need need,
                                        bool (*progress)(void *, uint64_t, uint64_t),
                                        void *context);

/* A line for the top of a report for people, if there is a selection. */
void inputs_print_selection(void);

const char *inputs_format_help(void);

/* clang-format off */
#define SYMBOL_OPTIONS \
    {"symbol-path", 0, "DIRS", .text = &inputs_symbol_options.search_path, \
     .help = "also look for binaries and debug files here; colons separate directories"}, \
    {"debuginfod", 0, .flag = &inputs_symbol_options.debuginfod, \
     .help = "also ask the servers in DEBUGINFOD_URLS"}
#define RUN_OPTION \
    {"run", 0, "NUMBER|LABEL", .text = &inputs_run, \
     .help = "read only this run of a database or of record --repeat (default: all)"}
#define INPUT_OPTIONS \
    RUN_OPTION, \
    {"input-format", 0, "NAME", .text = &inputs_format, .help = inputs_format_help()}, \
    SYMBOL_OPTIONS
#define SELECTION_OPTIONS \
    {"since", 0, "TIME", .text = &inputs_selection.of[SELECT_SINCE], \
     .help = "select from this time on: 90s, -5s from the end, 05:28:45.251 or ISO 8601"}, \
    {"until", 0, "TIME", .text = &inputs_selection.of[SELECT_UNTIL], \
     .help = "select up to this time"}, \
    {"process", 0, "PID|REGEX", .text = &inputs_selection.of[SELECT_PROCESS], \
     .help = "select processes by id, name or command line"}, \
    {"thread", 0, "TID|REGEX", .text = &inputs_selection.of[SELECT_THREAD], \
     .help = "select threads by id or name"}, \
    {"in", 0, "SPAN", .text = &inputs_selection.of[SELECT_IN], \
     .help = "select what happened inside spans of this name"}, \
    {"focus", 0, "REGEX", .text = &inputs_selection.of[SELECT_FOCUS], \
     .help = "select the stacks and paths with a matching function or span"}, \
    {"hide", 0, "REGEX", .text = &inputs_selection.of[SELECT_HIDE], \
     .help = "charge matching functions and spans to their callers"}
/* clang-format on */

struct import_request {
    const char *target;
    bool replace;
    bool append;
    const char *label;
    struct sink_filter filter;
};

enum trace_use {
    TRACES_TO_READ,
    TRACES_TO_CHANGE, /* so not those in archives */
};

/* Each of these says why it failed. */
sqlite3 *inputs_open(struct operands inputs, enum inputs_need need);
sqlite3 *inputs_open_build(struct operands inputs, struct build_costs *costs); /* see load.h */
bool inputs_import(struct operands inputs, enum inputs_need need,
                   const struct import_request *request);
bool inputs_list_traces(struct operands inputs, enum trace_use use, input_files *traces);

/* For a command that keeps runs apart. Free `runs` with runs_free() if listing succeeded. */
bool inputs_list_runs(struct operands inputs, struct runs *runs);
sqlite3 *inputs_open_run(struct runs *runs, size_t index, enum inputs_need need);

/* Adds a connection for each run. Close them whatever the result. */
typedef ARRAY(sqlite3 *) run_connections;
bool inputs_open_runs(struct operands inputs, enum inputs_need need, run_connections *opened);
void inputs_close_runs(run_connections *opened);

/* False if one is a pipe. */
bool inputs_can_read_again(struct operands inputs);

/* Opens a listed trace, with errors that give the name by which the user knows it. */
struct trace_reader *inputs_open_trace(const struct input_file *file, struct error *error);

#endif

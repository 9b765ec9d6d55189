/* passtrace record: runs a command with the preload library, a trace per process. */
#include "analyzer/base/memory.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/record/environment.h"
#include "analyzer/cli/record/naming.h"
#include "analyzer/cli/record/runs.h"
#include "analyzer/cli/record/summary.h"
#include "analyzer/collector/collector.h"
#include "format/program_file.h"
#include "format/time_settings.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

enum {
    ONCE = -1,
    PIPE_WAIT_MS = 50,
    NAMING_AFTER_NS = 20 * 1000 * 1000,
    MOST_RUNS = 1000,
};

struct request {
    const char *directory;
    int alloc_choice;
    const char *cpu;
    const char *waits;
    struct record_keeping keeping;
    int64_t repeat; /* ONCE without --repeat */
    bool passes;
    bool paused;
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
    if (opened && !reuse &&
        (record_directory_has_traces(directory) || record_runs_last(directory) > 0))
        return error_set(error, "%s: holds traces already; pass --append or --replace",
                         directory->name);
    if (opened && request->replace &&
        (record_directory_is_in_use(directory) || record_runs_are_in_use(directory)))
        return error_set(error,
                         "%s: is being recorded into; wait for that to end, or pass --append",
                         directory->name);
    return opened;
}

struct recording {
    const struct request *request;
    struct record_directory directory;
    struct child child;
    struct program_outlook outlook;
    bool has_started;
    bool has_traces;
    bool has_compiler;
};

/* The exit status if the command cannot be started; else EXIT_DONE. */
static int start(struct recording *recording)
{
    const char *program = recording->request->command[0];
    const int failure = child_start(&recording->child, recording->request->command);
    if (failure == ENOENT && !strchr(program, '/')) {
        command_say("%s: command not found", program);
        return STATUS_NOT_FOUND;
    }
    if (failure != 0) {
        command_say("%s: cannot run: %s", program, strerror(failure));
        return failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    return EXIT_DONE;
}

static void remove_earlier(struct recording *recording, struct record_directory *target,
                           int64_t number)
{
    record_directory_remove_earlier(target);
    if (number != 0)
        record_directory_remove_earlier(&recording->directory);
    record_runs_remove(&recording->directory, number);
}

/* Returns when the command has ended. */
static void attend(struct recording *recording, struct naming *naming)
{
    child_attend(&recording->child, &(struct timespec){.tv_nsec = NAMING_AFTER_NS});
    /* Not beside runs whose times are to be compared. */
    if (!recording->child.ended && recording->request->repeat == ONCE)
        naming_start_early(naming);
    child_attend(&recording->child, NULL);
}

static void sum_up(struct recording *recording, struct record_directory *target,
                   struct collector *collector, struct naming *naming)
{
    const struct child *child = &recording->child;
    struct record_findings findings = {0};
    if (!collector_settle(collector,
                          (struct command_ending){child->wait_status, child->left_processes},
                          &findings.notices))
        command_say(
            "warning: the collector was killed; processes went on by themselves where they could");
    naming_stop_early(naming);
    record_directory_follow_renewal(target);
    record_directory_fold(target, &(struct fold_witness){child->pid, child->wait_status});
    naming_finish(naming, &findings);
    recording->has_traces =
        record_summarize(target, child, recording->request->command[0], &findings);
    recording->has_compiler = findings.has_compiler;
    record_findings_free(&findings);
}

/* As start(), but returns once the command has ended. The target is run `number`, or with 0 the
 * directory itself. */
static int run(struct recording *recording, struct record_directory *target, int64_t number)
{
    struct error error;
    if (!record_environment_aim(target->path, &error))
        return command_fail(&error);
    struct collector collector;
    bool collects = collector_open(&collector, dirfd(target->stream), &error);
    const int status = start(recording);
    if (status == EXIT_DONE) {
        const struct notice notice = notice_make(
            recording->outlook.cause, recording->request->command[0], recording->child.pid, 0);
        collects = collects &&
                   collector_start(&collector, recording->child.pid,
                                   recording->outlook.is_unrecordable ? &notice : NULL, &error);
        if (!collects)
            command_say("warning: %s", error.message);
        if (recording->request->replace && !recording->has_started)
            remove_earlier(recording, target, number);
        recording->has_started = true;
        struct naming *naming = naming_new(target);
        attend(recording, naming);
        sum_up(recording, target, &collector, naming);
    }
    collector_close(&collector);
    return status;
}

static int run_once(struct recording *recording)
{
    const int status = run(recording, &recording->directory, 0);
    if (!recording->has_traces)
        return status;
    const bool passes = recording->request->passes;
    if (passes && !recording->has_compiler)
        command_say("--passes saw no gcc, clang or rustc; any other compiler ran untouched");
    if (!passes && recording->has_compiler)
        command_say("a compiler ran: record --passes gives its time and memory by pass");
    record_suggest_reading(recording->directory.name, passes && recording->has_compiler);
    return status;
}

static int run_numbered(struct recording *recording, int64_t number)
{
    struct record_directory target;
    struct error error;
    recording->child.ended = false;
    const int status = record_run_open(&target, &recording->directory, number, &error)
                           ? run(recording, &target, number)
                           : command_fail(&error);
    record_directory_close(&target, recording->child.left_processes);
    return status;
}

/* CI gives every command a pipe, so only one with data counts. Its writer started with us. */
static bool is_input_piped(void)
{
    struct stat status;
    struct pollfd input = {STDIN_FILENO, .events = POLLIN};
    return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
           poll(&input, 1, PIPE_WAIT_MS) > 0 && input.revents & POLLIN;
}

/* A run that fails is the last: it did other work than the rest. */
static int run_repeatedly(struct recording *recording)
{
    const struct request *request = recording->request;
    const int64_t earlier = request->append ? record_runs_last(&recording->directory) : 0;
    const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (request->repeat > 1 && is_input_piped())
        command_say("warning: standard input is a pipe, so the runs cannot all read the same; "
                    "redirect a file instead");
    for (int64_t done = 1;; done++) {
        const int status = run_numbered(recording, earlier + done);
        if (status != EXIT_DONE)
            return status;
        const bool is_sound = recording->child.wait_status == 0 && recording->has_traces;
        if (done == request->repeat) {
            if (is_sound)
                record_suggest_comparing(recording->directory.name);
            return EXIT_DONE;
        }
        if (!is_sound || child_take_stop(&recording->child)) {
            command_say("stopped after run %" PRId64 " of %" PRId64, done, request->repeat);
            return EXIT_DONE;
        }
        if (input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
    }
}

static int record(const struct request *request)
{
    struct error error;
    struct recording recording = {.request = request,
                                  .outlook = program_inspect_on_path(request->command[0])};
    struct record_environment environment = {0};
    const bool ready = open_directory(&recording.directory, request, &error) &&
                       record_environment_set(&environment, alloc_choices[request->alloc_choice],
                                              !recording.outlook.rejects_preload, &error) &&
                       record_environment_time(request->cpu, request->waits, &error) &&
                       record_environment_paused(request->paused, &error) &&
                       record_environment_keep(&request->keeping, &error) &&
                       record_environment_passes(request->passes, &error);
    const int status = !ready                    ? command_fail(&error)
                       : request->repeat == ONCE ? run_once(&recording)
                                                 : run_repeatedly(&recording);
    record_environment_release(&environment, recording.child.left_processes);
    record_directory_close(&recording.directory, recording.child.left_processes);
    return recording.child.ended ? child_mirror_ending(&recording.child) : status;
}

int command_record(int argc, char **argv)
{
    struct request request = {
        .alloc_choice = ALLOC_CHOICE_STACKS, .waits = "100us", .repeat = ONCE};
    const struct command_option options[] = {
        {.name = "output",
         .letter = 'o',
         .value_name = "DIR",
         .help = "where the traces go (default: a new directory, passtrace-CMD)",
         .text = &request.directory},
        {.name = "alloc",
         .help = "record no allocator call, every call without its stack, a sample with stacks, "
                 "from which the rest is estimated, or every call with its stack (default)",
         .choice = &request.alloc_choice,
         .choices = alloc_choices},
        {.name = "cpu",
         .value_name = "HZ|off",
         .help = "take each thread's stack so often in a second of its CPU time (default: 1000, "
                 "or 100 with --passes)",
         .text = &request.cpu},
        {.name = "waits",
         .value_name = "DURATION|off",
         .help = "record each blocking call that takes this long, with its stack (default: 100us)",
         .text = &request.waits},
        {.name = "passes",
         .help = "record the passes of each gcc, clang and rustc that runs",
         .flag = &request.passes},
        {.name = "paused",
         .help = "start each process paused, until `passtrace ctl DIR resume`",
         .flag = &request.paused},
        {.name = "trigger",
         .value_name = "RULES",
         .help = "save a snapshot of the seconds around each incident, such as 'request>50ms', "
                 "'request open>2s' or 'resident>2G'",
         .text = &request.keeping.trigger},
        {.name = "max-size",
         .value_name = "SIZE",
         .help = "be a flight recorder: keep only the newest events of each process, in this much",
         .text = &request.keeping.max_size},
        {.name = "dir-max-size",
         .value_name = "SIZE",
         .help = "remove the oldest finished traces to keep DIR within this; --max-size is then a "
                 "quarter of it, unless given",
         .text = &request.keeping.dir_max_size},
        {.name = "ring-size",
         .value_name = "SIZE",
         .help = "give each thread a ring of this size, from 64K to 1G",
         .text = &request.keeping.ring_size},
        {.name = "repeat",
         .value_name = "N",
         .help = "run the command N times, up to 1,000, into DIR/run-1 and so on, for diff",
         .number = &request.repeat},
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
    if (request.repeat == 0 || request.repeat > MOST_RUNS)
        return command_usage_error(&syntax, "--repeat takes a number from 1 to %d", MOST_RUNS);
    /* A build is long, and the passes give its times. */
    if (!request.cpu)
        request.cpu = request.passes ? "100" : "1000";
    uint64_t hz = 0;
    if (!cpu_setting_parse(request.cpu, &hz))
        return command_usage_error(&syntax, "--cpu takes " CPU_SETTING);
    uint64_t shortest_wait = 0;
    if (!wait_setting_parse(request.waits, &shortest_wait))
        return command_usage_error(&syntax, "--waits takes " WAITS_SETTING);
    struct error fault;
    if (!record_keeping_check(&request.keeping, &fault))
        return command_usage_error(&syntax, "%s", fault.message);
    return record(&request);
}

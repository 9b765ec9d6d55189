#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/ctl/targets.h"
#include "analyzer/collector/ctl_settings.h"
#include "analyzer/frontend/tables/output.h"

#include <string.h>

enum {
    FETCH_US = 50000,
    FOLLOW_MS = 50,
    /* A busy thread looks for a change within this time: see COMMON_STAMP_MASK. */
    LOOK_US = 6000,
};

struct errand {
    ARRAY(struct ctl_request) requests;
    enum table_format format;
    struct table *table; /* for the status, from its first row on */
};

static void print_status(struct errand *errand, const struct ctl_link *link,
                         const struct ctl_answer *answer)
{
    static const char *const columns[] = {"pid",    "state",     "alloc",   "sample_bytes",
                                          "cpu_hz", "waits_dur", "trigger", "trace"};
    static const char *const headings[] = {"pid", "state", "alloc",   "sample-bytes",
                                           "cpu", "waits", "trigger", "trace"};
    const bool is_for_people = table_is_for_people(errand->format);
    if (errand->table == NULL)
        errand->table = table_begin(stdout, errand->format, is_for_people ? headings : columns,
                                    COUNT_OF(columns));
    const int64_t *values = answer->tuning.of;
    table_integer(errand->table, link->pid);
    if (values[TUNING_PAUSED] != 0)
        table_text(errand->table, "paused");
    else
        table_text(errand->table, ctl_link_is_followed(link, 0) ? "recording" : "pending");
    for (enum tuning_value setting = TUNING_ALLOC_MODE; setting < TUNING_VALUE_COUNT; setting++) {
        if (values[TUNING_ALLOC_MODE] == ALLOC_EXPLICIT)
            table_null(errand->table);
        else if (is_for_people || setting == TUNING_ALLOC_MODE)
            table_text(errand->table, ctl_setting_value(setting, values[setting]).text);
        else
            table_integer(errand->table, values[setting]);
    }
    table_text(errand->table, answer->text[0] != '\0' ? answer->text : NULL);
    table_text(errand->table, link->name);
}

static void print_change(const struct ctl_link *link, const struct ctl_request *request,
                         const struct ctl_answer *answer)
{
    const bool is_new = answer->outcome == CTL_DONE;
    text_print(stdout, link->name);
    if (request->verb == CTL_SET_TRIGGERS) {
        fputs(": trigger is now ", stdout);
        text_print(stdout, request->text[0] != '\0' ? request->text : "off");
    } else if (request->setting != TUNING_PAUSED) {
        printf(": %s %s %s", ctl_setting_name(request->setting), is_new ? "is now" : "was already",
               ctl_setting_value(request->setting, request->value).text);
    } else if (request->value != 0) {
        fputs(is_new ? ": paused" : ": was paused already", stdout);
    } else {
        fputs(is_new ? ": resumed" : ": was not paused", stdout);
    }
    const bool is_pause = request->setting == TUNING_PAUSED && request->value != 0;
    if (request->verb == CTL_TUNE && !is_pause && answer->tuning.of[TUNING_PAUSED] != 0)
        fputs(", once it is resumed", stdout);
    else if (request->verb == CTL_TUNE && !is_pause && !ctl_link_is_followed(link, FOLLOW_MS))
        fputs(", from when the process next has something to record", stdout);
    putchar('\n');
}

static bool was_served(const struct ctl_link *link, const struct ctl_request *request,
                       const struct ctl_answer *answer, struct error *error)
{
    if (answer->outcome == CTL_BARRED && request->verb == CTL_TUNE &&
        request->setting != TUNING_PAUSED)
        return error_set(error, "%s: cannot set %s: %s", link->name,
                         ctl_setting_name(request->setting),
                         ctl_bar_cause(request->setting, answer->detail));
    if (answer->outcome == CTL_REFUSED)
        return error_set(error, "%s: %s%s%s", link->name, answer->text,
                         answer->detail != 0 ? ": " : "",
                         answer->detail != 0 ? strerror(answer->detail) : "");
    return answer->outcome == CTL_DONE || answer->outcome == CTL_UNCHANGED ||
           error_set(error, "%s: the request was damaged in the ring file; nothing was changed",
                     link->name);
}

static bool ask(struct ctl_link *link, const struct ctl_request *request, struct ctl_answer *answer,
                struct error *error)
{
    return ctl_link_ask(link, *request, answer, error) && was_served(link, request, answer, error);
}

/* Between its questions, other ctl commands have their turns. */
static bool print_snapshot(struct ctl_link *link, int64_t turn, struct error *error)
{
    const struct ctl_request request = {.verb = CTL_FETCH, .value = turn};
    struct ctl_answer answer;
    while (ask(link, &request, &answer, error)) {
        if (answer.outcome == CTL_DONE) {
            text_print(stdout, answer.text);
            putchar('\n');
            return true;
        }
        usleep(FETCH_US);
    }
    return false;
}

static bool run(struct errand *errand, struct ctl_link *link, int64_t *turn, struct error *error)
{
    for (size_t i = 0; i < errand->requests.count; i++) {
        const struct ctl_request *request = &errand->requests.items[i];
        struct ctl_answer answer;
        if (!ask(link, request, &answer, error))
            return false;
        if (request->verb == CTL_STATUS)
            print_status(errand, link, &answer);
        else if (request->verb == CTL_SNAPSHOT)
            *turn = answer.turn;
        else
            print_change(link, request, &answer);
    }
    return true;
}

/* With `turn` set, it waits for that snapshot. Else it runs the errand, which may set it. */
static enum ctl_reach visit(struct errand *errand, const struct ctl_target *target, int64_t *turn,
                            struct error *error)
{
    struct ctl_link link;
    const enum ctl_reach reach = ctl_link_open(&link, target->ring, target->trace, error);
    if (reach != CTL_REACHED)
        return reach;
    const bool is_done =
        *turn != 0 ? print_snapshot(&link, *turn, error) : run(errand, &link, turn, error);
    ctl_link_close(&link);
    return is_done ? CTL_REACHED : CTL_FAILED;
}

static int run_on_all(struct errand *errand, const char *operand, const struct ctl_targets *targets)
{
    int64_t *turns = memory_zeroed(targets->list.count + 1, sizeof *turns);
    struct error error;
    int status = EXIT_DONE;
    bool found_any = false;
    for (size_t i = 0; i < targets->list.count; i++) {
        const enum ctl_reach reach = visit(errand, &targets->list.items[i], &turns[i], &error);
        if (reach == CTL_ENDED && targets->is_directory)
            continue;
        found_any = true;
        if (reach != CTL_REACHED)
            status = command_fail(&error);
    }
    /* Only now, so that the snapshots of all are of one moment. */
    for (size_t i = 0; i < targets->list.count; i++) {
        if (turns[i] != 0 &&
            visit(errand, &targets->list.items[i], &turns[i], &error) != CTL_REACHED)
            status = command_fail(&error);
    }
    free(turns);
    if (errand->table != NULL)
        table_end(errand->table);
    if (!found_any)
        command_say("%s: no process is recording in this directory", operand);
    if (errand->requests.count > 0 && errand->requests.items[0].verb == CTL_TUNE)
        usleep(LOOK_US);
    return found_any ? status : EXIT_UNUSABLE;
}

static const struct action {
    const char *name;
    struct ctl_request request;
    bool takes_settings; /* each is a request of its own */
    const char *help;
} actions[] = {
    {"status", {.verb = CTL_STATUS}, .help = "show the settings (default)"},
    {"pause",
     {.verb = CTL_TUNE, .setting = TUNING_PAUSED, .value = 1},
     .help = "stop the recording"},
    {"resume", {.verb = CTL_TUNE, .setting = TUNING_PAUSED}, .help = "go on with it"},
    {"snapshot",
     {.verb = CTL_SNAPSHOT},
     .help = "save the seconds around now, and print the file's path"},
    {"set", .takes_settings = true, .help = "change settings, each given as NAME=VALUE"},
};

static void print_actions_and_settings(FILE *out)
{
    fputs("Actions:\n", out);
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        fprintf(out, "  %-14s %s\n", actions[i].name, actions[i].help);
    fputs("\nSettings:\n", out);
    ctl_settings_print_help(out);
}

/* `words` are the action and what follows it. */
static bool read_requests(struct errand *errand, char **words, struct error *error)
{
    const struct action *action = actions;
    while (words[0] != NULL && strcmp(words[0], action->name) != 0)
        if (++action == actions + COUNT_OF(actions))
            return error_set(error, "'%s' is not status, pause, resume, snapshot or set", words[0]);
    const bool has_more = words[0] != NULL && words[1] != NULL;
    if (!action->takes_settings) {
        ARRAY_PUSH(&errand->requests, action->request);
        return !has_more || error_set(error, "%s takes nothing after it", action->name);
    }
    for (struct ctl_request request; *++words != NULL;) {
        if (!ctl_setting_parse(*words, &request, error))
            return false;
        ARRAY_PUSH(&errand->requests, request);
    }
    return has_more || error_set(error, "set needs NAME=VALUE");
}

int command_ctl(int argc, char **argv)
{
    int format = TABLE_ALIGNED;
    const struct command_option options[] = {format_option(&format), {0}};
    const struct command_syntax syntax = {
        .name = "ctl",
        .operands = "TRACE|PID ACTION [NAME=VALUE]...",
        .description =
            "Controls a process that is recording, through its ring file, which you must be able "
            "to write. A directory stands for every process that records in it.",
        .print_more_help = print_actions_and_settings,
        .options = options,
        .missing = "ctl needs a trace, a directory or a pid",
    };
    char **words = command_parse(&syntax, argc, argv).words;
    struct errand errand = {.format = (enum table_format)format};
    struct ctl_targets targets = {0};
    struct error error;
    const int status = !read_requests(&errand, words + 1, &error)
                           ? command_usage_error(&syntax, "%s", error.message)
                       : !ctl_targets_find(words[0], &targets, &error)
                           ? command_fail(&error)
                           : run_on_all(&errand, words[0], &targets);
    ctl_targets_free(&targets);
    ARRAY_FREE(&errand.requests);
    return status;
}

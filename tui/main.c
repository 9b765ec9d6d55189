/* passtrace-tui, which `passtrace tui` starts. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analyzer/base/memory.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/query/overview.h"
#include "tui/follow.h"
#include "tui/frame.h"
#include "tui/terminal/busy.h"

static void answer_keys(struct app *app)
{
    while (!app->quitting) {
        key_code key = 0;
        app_draw(app);
        /* A reading waits while something is typed, since the answer points into the view. */
        const int readings = app->question.label == NULL ? follow_descriptor(app->follower) : -1;
        const enum wait_result result = terminal_wait_for_key(&key, readings);
        busy_reset();
        if (result == WAIT_KEY)
            app_handle_key(app, key);
        else if (result == WAIT_WOKEN)
            follow_take(app);
        else
            return;
    }
}

static bool browse(struct app *app, struct tail *tail, struct error *error)
{
    if (!terminal_enter(error))
        return false;
    style_start();
    busy_reset();
    const bool started = app_start(app, error) &&
                         (tail == NULL || (app->follower = follow_start(app, tail, error)) != NULL);
    if (started)
        answer_keys(app);
    terminal_leave();
    follow_stop(app->follower);
    return started;
}

static bool has_stream(struct operands inputs)
{
    for (int i = 0; i < inputs.count; i++) {
        struct stat status;
        if (strcmp(inputs.words[i], "-") == 0 ||
            (stat(inputs.words[i], &status) == 0 && S_ISFIFO(status.st_mode)))
            return true;
    }
    return false;
}

static void print_common_keys(FILE *out)
{
    const struct bindings bindings = keymap_merge(NULL, ~0U);
    page_print_keys(out, NULL, &bindings);
}

static void print_own_keys(const char *title, const struct binding *keys)
{
    const struct bindings bindings = keymap_own(keys);
    page_print_keys(stdout, title, &bindings);
}

/* scripts/write_reference.py reads this. */
static int print_every_key(void)
{
    print_common_keys(stdout);
    for (const struct view_tab *tab = view_tabs; tab < view_tabs + VIEW_COUNT; tab++) {
        const struct view_type *type = tab->type;
        putchar('\n');
        if (tab->key != 0)
            printf("[%c] ", tab->key);
        printf("%s: %s\n", type->title, type->question);
        if (type->screens == NULL)
            print_own_keys(NULL, type->keys);
        for (const struct screen_keys *screen = type->screens; screen && screen->title; screen++)
            print_own_keys(screen->title, screen->keys);
    }
    return command_finish(EXIT_DONE);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    bool follow = false;
    bool lists_keys = false;
    const char *base_name = NULL;
    const struct command_option options[] = {
        {"base", 0, "OLD", .text = &base_name, .help = "compare with this input, in the Diff view"},
        {"follow", 'f', .flag = &follow, .help = "show a running program's trace as it grows"},
        {"keys", .flag = &lists_keys, .help = "list the common keys and each view's own, and exit"},
        SELECTION_OPTIONS,
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "tui",
        .operands = "INPUT...",
        .description =
            "Browses a profile in the terminal: its passes, rankings, flame graph, timeline, "
            "memory, counters and code.\n\n" INPUT_HELP,
        .options = options,
        .print_more_help = print_common_keys,
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    if (lists_keys)
        return print_every_key();
    if (inputs.count == 0)
        return command_usage_error(&syntax, "tui needs a trace, a directory or a database");
    /* What can be read only once is read whole. */
    struct app app = {.inputs = inputs, .base_name = base_name, .has_spans = has_stream(inputs)};
    if (follow && app.has_spans)
        return command_usage_error(&syntax, "--follow needs files or directories, not a pipe");
    struct error error;
    if (!selection_check(&inputs_selection, &error) || !terminal_find(&error))
        return command_fail(&error);
    /* The app applies it itself, since keys change it. */
    selection_assign(&app.selection, inputs_selection);
    inputs_selection = (struct selection){0};
    const enum inputs_need need =
        inputs_need_for(&app.selection, app.has_spans ? NEED_SPANS : NEED_ROLL_UPS);
    app.has_allocations = app.has_spans || need == NEED_ALLOCATIONS;
    app.has_spans = need >= NEED_SPANS;

    const struct load_options loading = inputs_load_options(need, NULL, NULL);
    struct tail *tail = follow ? tail_start((const char *const *)inputs.words, (size_t)inputs.count,
                                            &loading, &error)
                               : NULL;
    if (follow && tail == NULL)
        return command_fail(&error);

    /* On the normal screen, so that errors and warnings stay readable afterwards. */
    char *base[] = {base_name != NULL ? memory_format("%s", base_name) : NULL, NULL};
    if (base_name != NULL)
        app.base = inputs_open((struct operands){base, 1}, NEED_ROLL_UPS);
    if (base_name == NULL || app.base != NULL)
        app.db = inputs_open(inputs, need);
    free(base[0]);
    app.has_spans |= app.db != NULL && overview_has_spans(app.db);

    char *input_name = inputs.count == 1
                           ? memory_format("%s", inputs.words[0])
                           : memory_format("%s and %d more", inputs.words[0], inputs.count - 1);
    app.input_name = input_name;
    int status = EXIT_UNUSABLE;
    if (app.db != NULL)
        status = browse(&app, tail, &error) ? EXIT_DONE : command_fail(&error);
    app_free(&app);
    tail_stop(tail);
    free(input_name);
    return status;
}

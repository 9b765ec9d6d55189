/* The keys that change the selection. */
#include <inttypes.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"
#include "tui/frame.h"
#include "tui/terminal/busy.h"

static bool load_for(struct app *app, const struct selection *selection, struct error *error)
{
    int64_t has_stacks = 0;
    if (selection_splits_processes(selection) && !app->has_allocations &&
        !rows_each(app->db, "SELECT 1 FROM main._code_alloc LIMIT 1", row_take_number, &has_stacks,
                   error))
        return false;
    return has_stacks ? app_need_allocations(app, error)
                      : !selection_is_set(selection) || app_need_spans(app, error);
}

static bool select_only(struct app *app, struct selection selection)
{
    /* Loading applies the old selection again, which frees its texts. */
    struct selection copy = {0};
    selection_assign(&copy, selection);
    const bool selected = load_for(app, &copy, &app->notice) &&
                          app_apply_selection(app, copy, &app->notice) &&
                          app_forget_views(app, &app->notice);
    selection_assign(&copy, (struct selection){0});
    return selected ||
           (busy_was_cancelled() && error_set(&app->notice, "Selecting was cancelled."));
}

void app_clear_selection(struct app *app)
{
    select_only(app, (struct selection){0});
}

bool app_mark_range(struct app *app, struct marked_range range)
{
    char since[32];
    char until[32];
    snprintf(since, sizeof since, "@%" PRId64, range.begin);
    snprintf(until, sizeof until, "@%" PRId64, range.end);
    struct selection selection = app->selection;
    selection.of[SELECT_SINCE] = since;
    selection.of[SELECT_UNTIL] = until;
    return select_only(app, selection);
}

/* "hide x|y" sets one part, and "hide" alone clears it. */
static void accept_part(struct app *app, struct view *view, const char *text)
{
    (void)view;
    text += strspn(text, " -");
    const size_t size = strcspn(text, " =");
    const char *value = text + size + strspn(text + size, " =");
    int part = 0;
    while (part < SELECTION_PARTS && strncmp(selection_part_names[part], text, size) != 0)
        part++;
    struct selection selection = app->selection;
    if (part == SELECTION_PARTS) {
        error_set(&app->notice,
                  "Begin with since, until, process, thread, in, focus or hide, as in: since 2s");
    } else if (size > 0) {
        selection.of[part] = *value != '\0' ? value : NULL;
        select_only(app, selection);
    }
}

void app_ask_selection(struct app *app)
{
    app_ask(app, (struct question){.label = "Select (since until process thread in focus hide): ",
                                   .accept = accept_part});
}

void app_select_subject(struct app *app, bool hides)
{
    const struct view *view = app->view;
    const struct subject subject = app_advice(app) == NULL && view->type->selected != NULL
                                       ? view->type->selected(app, view)
                                       : (struct subject){0};
    const char *name = subject.function != NULL ? subject.function : subject.name;
    if (name == NULL) {
        error_set(&app->notice, "The cursor is on no span or function.");
        return;
    }
    struct selection selection = app->selection;
    const char *hidden = hides ? selection.of[SELECT_HIDE] : NULL;
    char *pattern = selection_escaped(name);
    char *all = memory_format("%s%s^%s$", hidden ? hidden : "", hidden ? "|" : "", pattern);
    if (hides || subject.function != NULL)
        selection.of[hides ? SELECT_HIDE : SELECT_FOCUS] = all;
    else
        selection.of[SELECT_IN] = name;
    select_only(app, selection);
    free(all);
    free(pattern);
}

/* Warnings, the spans that were open at the end, the processes and the inputs. */
#include "analyzer/base/memory.h"
#include "analyzer/query/overview.h"
#include "tui/app.h"

static const struct binding keys[] = {
    {ACTION_OPEN, .help = "fold or unfold; show an open span in the timeline", .label = "open"},
    {0},
};

static bool load(struct app *app, struct view *view, struct error *error)
{
    overview *lines = view->data = memory_zeroed(1, sizeof *lines);
    if (!overview_load(app->db, lines, error))
        return false;
    struct list *list = &view->list;
    list_create(list, lines->count + 1);
    list->is_tree = true;
    for (size_t i = 0; i < lines->count; i++) {
        const struct overview_line *line = &lines->items[i];
        const enum style style = line->warns ? STYLE_WARNING : STYLE_PLAIN;
        list->items[i + 1] =
            (struct item){.name = line->text,
                          .row = line,
                          .unfolded = {!line->is_minor},
                          .style = line->parent == 0 ? STYLE_STRONG : style,
                          .parent = line->parent,
                          .depth = line->parent == 0 ? 0 : list->items[line->parent].depth + 1};
    }
    list_sort(list, (struct sort_order){.column = SORT_AS_GIVEN});
    return true;
}

static void release(void *data)
{
    overview_free(data);
    free(data);
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct overview_line *line = view->list.items[list_selected(&view->list)].row;
    return line != NULL ? (struct subject){.name = line->span_name, .span_id = line->span_id}
                        : (struct subject){0};
}

static bool act(struct app *app, struct view *view, int action)
{
    if (action != ACTION_OPEN || selected(app, view).name == NULL)
        return false;
    if (app_reload_with_spans(app))
        app_jump(app, VIEW_TIMELINE, selected(app, view));
    return true;
}

const struct view_type info_view = {
    .title = "Info",
    .question = "what went wrong, and what was recorded?",
    .keys = keys,
    .load = load,
    .release = release,
    .ignores_measure = true,
    .act = act,
    .selected = selected,
};

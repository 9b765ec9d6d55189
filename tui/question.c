/* Typing on the last line, and the two questions that every list asks: search and filter. */
#include <string.h>

#include "tui/frame.h"

void app_ask(struct app *app, struct question question)
{
    app->question = question;
    app->line = line_of(question.text != NULL ? question.text : "");
    app->history_position = question.history_count;
}

static void recall(struct app *app, size_t position)
{
    const struct question *question = &app->question;
    if (position > question->history_count)
        return;
    if (app->history_position == question->history_count)
        app->unsent = app->line;
    app->history_position = position;
    app->line =
        position == question->history_count ? app->unsent : line_of(question->history[position]);
}

void app_type_key(struct app *app, key_code key)
{
    const struct question question = app->question;
    if (key == FUNCTION_KEY(KEY_UP) || key == CONTROL_KEY('P'))
        recall(app, app->history_position - 1);
    else if (key == FUNCTION_KEY(KEY_DOWN) || key == CONTROL_KEY('N'))
        recall(app, app->history_position + 1);
    else if (key == '\t' && question.complete != NULL)
        question.complete(app, app->view, &app->line);

    const wint_t pasted = terminal_pasted_character(key);
    const enum prompt_result result = pasted != 0
                                          ? prompt_paste(&app->line, pasted, question.takes_lines)
                                          : prompt_edit(&app->line, key);
    const struct line line = app->line; /* an answer may ask again */
    if (result == PROMPT_ACCEPTED || result == PROMPT_CANCELLED)
        app->question = (struct question){0};
    if (result == PROMPT_EDITED && question.edit != NULL)
        question.edit(app, app->view, line.text);
    else if (result == PROMPT_CANCELLED && question.cancel != NULL)
        question.cancel(app, app->view);
    else if (result == PROMPT_ACCEPTED)
        question.accept(app, app->view, line.text);
}

static struct pattern pattern_of(const char *text)
{
    struct pattern pattern = {0};
    memcpy(pattern.text, text, strnlen(text, sizeof pattern.text - 1));
    return pattern;
}

static void note_place(struct app *app, const struct pattern *pattern)
{
    struct list *list = &app->view->list;
    app->before_typing.pattern = *pattern;
    app->before_typing.selected = list_selected(list);
    app->before_typing.top = list->top;
    list_copy_folds(list, FOLDS_NOW, FOLDS_BEFORE_PROMPT);
}

static void return_to_place(const struct app *app, struct list *list)
{
    list_copy_folds(list, FOLDS_BEFORE_PROMPT, FOLDS_NOW);
    list_select(list, app->before_typing.selected);
    list->top = app->before_typing.top;
}

static void accept(struct app *app, struct view *view, const char *text)
{
    (void)view;
    app->has_subject |= text[0] != '\0';
}

/* Each edit starts afresh, so that what half a word unfolded does not stay open. */
static void search_from_start(struct app *app, struct view *view, struct pattern pattern,
                              bool moves)
{
    app->search = pattern;
    if ((view->type->act != NULL && view->type->act(app, view, ACTION_SEARCH_CHANGED)) ||
        app_list(app) == NULL)
        return;
    return_to_place(app, &view->list);
    if (moves)
        list_search(&view->list, &app->search, SEARCH_FROM_CURSOR);
}

static void edit_search(struct app *app, struct view *view, const char *text)
{
    search_from_start(app, view, pattern_of(text), true);
}

static void cancel_search(struct app *app, struct view *view)
{
    search_from_start(app, view, app->before_typing.pattern, false);
}

void app_ask_search(struct app *app)
{
    note_place(app, &app->search);
    edit_search(app, app->view, "");
    app_ask(
        app,
        (struct question){
            .label = "Search: ", .accept = accept, .edit = edit_search, .cancel = cancel_search});
}

static void cancel_filter(struct app *app, struct view *view)
{
    list_filter(&view->list, &app->before_typing.pattern);
    return_to_place(app, &view->list);
}

static void edit_filter(struct app *app, struct view *view, const char *text)
{
    const struct pattern pattern = pattern_of(text);
    cancel_filter(app, view);
    list_filter(&view->list, &pattern);
}

void app_ask_filter(struct app *app)
{
    const struct pattern *filter = &app->view->list.filter;
    note_place(app, filter);
    app_ask(app, (struct question){.label = "Filter: ",
                                   .text = filter->text,
                                   .accept = accept,
                                   .edit = edit_filter,
                                   .cancel = cancel_filter});
}

#include "tui/views/sql/line.h"

#include <errno.h>
#include <histedit.h>
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/sql/words.h"

enum {
    HISTORY_SIZE = 1000
};

static const char label[] = "SQL: ";

static void forget_history(struct query_line *line)
{
    while (line->history.count > 0)
        free(line->history.items[--line->history.count]);
}

/* Reads the file again, to get what shells have added, and adds `entry` unless it is NULL. */
static bool exchange_history(struct query_line *line, const char *entry, struct error *error)
{
    const char *home = getenv("HOME");
    line->is_unsaved |= home == NULL || *home == '\0';
    if (line->is_unsaved) {
        if (entry != NULL)
            ARRAY_PUSH(&line->history, memory_format("%s", entry));
        return true;
    }
    char *path = memory_format("%s/.passtrace_history", home);
    History *file = history_init();
    HistEvent event;
    history(file, &event, H_SETSIZE, HISTORY_SIZE);
    history(file, &event, H_SETUNIQUE, 1);
    history(file, &event, H_LOAD, path);
    if (entry != NULL) {
        history(file, &event, H_ENTER, entry);
        line->is_unsaved = history(file, &event, H_SAVE, path) < 0;
    }
    if (line->is_unsaved)
        error_set(error, "%s: cannot save the history: %s", path, strerror(errno));
    forget_history(line);
    for (int step = H_LAST; history(file, &event, step) == 0; step = H_PREV) {
        if (strlen(event.str) < sizeof(((struct line *)NULL)->text))
            ARRAY_PUSH(&line->history, memory_format("%s", event.str));
    }
    history_end(file);
    free(path);
    return !line->is_unsaved;
}

bool query_line_remember(struct query_line *line, const char *text, struct error *error)
{
    return exchange_history(line, text, error);
}

void query_line_ask(struct app *app, struct query_line *line, struct question question)
{
    exchange_history(line, NULL, &app->notice);
    query_line_drop_choices(line);
    question.label = label;
    question.takes_lines = true;
    question.history = (const char *const *)line->history.items;
    question.history_count = line->history.count;
    app_ask(app, question);
}

void query_line_drop_choices(struct query_line *line)
{
    free(line->choices);
    line->choices = NULL;
}

void query_line_complete(struct query_line *line, sqlite3 *db, struct line *typed)
{
    query_line_drop_choices(line);
    if (typed->text[0] == '.') /* the shell's commands */
        return;
    struct sql_words words = sql_words_find(db, typed->text, typed->cursor);
    char *addition = sql_words_addition(&words);
    if (words.count > 1) {
        struct writing writing;
        FILE *out = writing_begin(&writing);
        for (size_t i = 0; i < words.count; i++) {
            text_print(out, words.items[i]);
            fputs("  ", out);
        }
        line->choices = writing_end(&writing);
    }
    line_insert(typed, addition);
    free(addition);
    sql_words_free(&words);
}

static void draw_at_bottom(struct area *rest, enum style style, const char *safe)
{
    const int needed = draw_wrapped((struct area){0}, style, safe, 0);
    const int height = MIN(needed, rest->height / 2);
    rest->height -= height;
    const struct area area = {rest->top + rest->height, height};
    draw_wrapped(area, style, safe, 0);
    if (height > 0 && height < needed)
        draw_text(&(struct pen){area.top + height - 1, COLS - 4, COLS}, style, " ...");
}

void query_line_draw(const struct app *app, const struct query_line *line, struct area *rest)
{
    if (app->question.label != label)
        return;
    if (line->choices != NULL)
        draw_at_bottom(rest, STYLE_ACCENT, line->choices);
    else if (app->line.text[0] == '\0')
        draw_at_bottom(rest, STYLE_DIM, "Tab completes, Up recalls, and Enter runs.");
    if (text_width(app->line.text) + sizeof label > (size_t)COLS ||
        strchr(app->line.text, '\n') != NULL) {
        char *safe = safe_lines(app->line.text);
        draw_at_bottom(rest, STYLE_STRONG, safe);
        free(safe);
    }
}

void query_line_free(struct query_line *line)
{
    forget_history(line);
    ARRAY_FREE(&line->history);
    query_line_drop_choices(line);
}

/* The query line's history, which the shell shares, and its completion. */
#ifndef TUI_VIEWS_SQL_LINE_H
#define TUI_VIEWS_SQL_LINE_H

#include "analyzer/base/array.h"
#include "tui/app.h"

struct query_line {
    ARRAY(char *) history; /* oldest first */
    bool is_unsaved;       /* the file cannot be written, so the history is only here */
    char *choices;         /* the words that Tab could not choose between, or NULL */
};

/* Opens the prompt, with the history. The question gives the text and what to do with it. */
void query_line_ask(struct app *app, struct query_line *line, struct question question);

/* False if it could not be saved; only the first failure is reported. */
bool query_line_remember(struct query_line *line, const char *text, struct error *error);

void query_line_complete(struct query_line *line, sqlite3 *db, struct line *typed);
void query_line_drop_choices(struct query_line *line);

/* While the prompt is open, takes lines from the bottom for a long text and for the choices. */
void query_line_draw(const struct app *app, const struct query_line *line, struct area *rest);

void query_line_free(struct query_line *line);

#endif

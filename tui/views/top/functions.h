/* Top's ranking of functions, under a heading that says whose time they divide. */
#ifndef TUI_VIEWS_TOP_FUNCTIONS_H
#define TUI_VIEWS_TOP_FUNCTIONS_H

#include "analyzer/query/code/ranking.h"
#include "tui/app.h"

struct functions {
    struct code_ranking ranking;
    char *programs; /* if there are several, largest first; NULL unless it is sampled */
    char *apart;    /* the time that the rows do not show */
};

/* Fills the view's list. Free the functions whatever the result. */
bool functions_load(struct app *app, struct view *view, struct functions *functions,
                    struct error *error);
void functions_free(struct functions *functions);

void functions_draw(const struct functions *functions, struct area *rest);

#endif

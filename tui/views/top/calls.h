/* Top's screen for one name: how long its calls took, its callers, its callees and its details. */
#ifndef TUI_VIEWS_TOP_CALLS_H
#define TUI_VIEWS_TOP_CALLS_H

#include "analyzer/query/spans/durations.h"
#include "analyzer/query/spans/pivot.h"
#include "tui/app.h"

struct calls {
    char *name;
    char *function_cost; /* in words; NULL for a span's name */
    struct durations durations;
    struct neighbours neighbours;
    struct ranking details;
    struct slow_row *slow_rows;
};

/* Fills the view's list. Free the calls whatever the result. */
bool calls_load(struct app *app, struct view *view, const char *name, struct calls *calls,
                struct error *error);
/* The same for a function, which has only callers and callees. */
bool calls_load_function(struct app *app, struct view *view, const char *name, struct calls *calls,
                         struct error *error);
void calls_free(struct calls *calls);

void calls_draw(const struct calls *calls, struct area *rest);

/* A caller, a callee, a detail or a span; the name itself on a heading. */
struct subject calls_selected(const struct calls *calls, const struct list *list);

/* "12 calls: min 1 us, median …". */
void print_durations(FILE *out, const struct durations *durations);

#endif

/* What the parts of the frame around the views ask of one another. */
#ifndef TUI_FRAME_H
#define TUI_FRAME_H

#include "tui/app.h"

/* app.c. Given the connections and the names, loads the first view. Free it whatever the result. */
bool app_start(struct app *app, struct error *error);
void app_free(struct app *app);

/* Takes over a newer connection to the same inputs, even if it fails. */
bool app_replace_db(struct app *app, sqlite3 *db, struct error *error);

/* Like app_need_spans(), for `allocation` too. */
bool app_need_allocations(struct app *app, struct error *error);

/* Changes only the connection, which must have the rows for it. */
bool app_apply_selection(struct app *app, struct selection selection, struct error *error);

/* After a change of what the connection shows. */
bool app_forget_views(struct app *app, struct error *error);

/* Loads the current view if it is out of date. */
void app_refresh(struct app *app);

/* What to show in place of the view; NULL if there is something to show. */
const char *app_advice(const struct app *app);

/* The current view's list; NULL if none is shown. */
struct list *app_list(const struct app *app);

/* Whether Esc has something later than the last jump to undo. */
bool app_has_moved_since_jump(const struct app *app);
/* These keep the selection. */
void app_show_view(struct app *app, enum view_id id);
void app_step_view(struct app *app, int step);
void app_set_measure(struct app *app, const struct measure *measure);
/* The app's measure, or the one that the current view shows in its place. */
const struct measure *app_shown_measure(const struct app *app);

/* The keys that work in the current view, its own first. */
struct bindings app_bindings(const struct app *app);

/* actions.c */
void app_handle_key(struct app *app, key_code key);

/* list_actions.c */
void list_act(struct app *app, struct list *list, int action);

/* question.c */
void app_type_key(struct app *app, key_code key);
void app_ask_search(struct app *app);
void app_ask_filter(struct app *app);

/* select.c */
void app_clear_selection(struct app *app);
void app_ask_selection(struct app *app);
void app_select_subject(struct app *app, bool hides);

/* save.c */
void app_ask_to_save(struct app *app);

/* details.c. The detail pane's text, safe for the terminal and to be freed. */
char *app_details(const struct app *app);

/* screen.c */
void app_draw(struct app *app);

/* bars.c */
void draw_tabs(struct app *app);
void draw_rule(const struct app *app, int line);
void draw_last_line(const struct app *app);

#endif

/* --follow: reads the inputs again and again on a thread of its own, while they grow. */
#ifndef TUI_FOLLOW_H
#define TUI_FOLLOW_H

#include "tui/app.h"

struct follower *follow_start(const struct app *app, struct error *error);
void follow_stop(struct follower *follower);

/* Can be read when follow_take() has something to take; -1 without a follower, and in a pause. */
int follow_descriptor(const struct follower *follower);

/* Gives the app the newest reading. */
void follow_take(struct app *app);

void follow_toggle_pause(struct follower *follower);

#endif

/* --follow: asks for newer readings of the inputs on a thread of its own, while they grow. */
#ifndef TUI_FOLLOW_H
#define TUI_FOLLOW_H

#include "analyzer/import/tail/tail.h"
#include "tui/app.h"

/* The tail must outlive it. */
struct follower *follow_start(const struct app *app, struct tail *tail, struct error *error);
void follow_stop(struct follower *follower);

/* Can be read when follow_take() has something to take; -1 without a follower, and in a pause. */
int follow_descriptor(const struct follower *follower);

/* Gives the app the newest reading. */
void follow_take(struct app *app);

/* For the screen: whether it is paused, and since when the figures count. To be freed. */
char *follow_describe(const struct follower *follower);

void follow_toggle_pause(struct follower *follower);

#endif

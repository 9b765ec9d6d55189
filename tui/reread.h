/* Reading the inputs once more, for more rows or for newer ones. */
#ifndef TUI_REREAD_H
#define TUI_REREAD_H

#include "analyzer/frontend/inputs.h"
#include "tui/app.h"

/* What the app's connection was read for. */
enum inputs_need app_loaded(const struct app *app);

/* Without the warnings that the first reading gave. */
sqlite3 *reread(struct operands inputs, enum inputs_need need,
                bool (*progress)(void *, uint64_t, uint64_t), void *context, struct error *error);

#endif

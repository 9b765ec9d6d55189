/* Paces a progress display: nothing for quick work, then a few updates a second. */
#ifndef TUI_TERMINAL_PACER_H
#define TUI_TERMINAL_PACER_H

#include <stdbool.h>

struct pacer {
    double start, last_due; /* in seconds */
};

struct pacer pacer_start(void);
bool pacer_is_due(struct pacer *pacer);

#endif

/* One line of typed text. */
#ifndef TUI_PROMPT_H
#define TUI_PROMPT_H

#include "tui/terminal.h"

struct pattern {
    char text[256];
};

enum prompt_result {
    PROMPT_IGNORED,
    PROMPT_EDITED,
    PROMPT_ACCEPTED,
    PROMPT_CANCELLED,
};

enum prompt_result prompt_edit(struct pattern *pattern, key_code key);

#endif

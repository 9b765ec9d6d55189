/* One line of typed text. */
#ifndef TUI_PROMPT_H
#define TUI_PROMPT_H

#include "tui/terminal/terminal.h"

struct pattern {
    char text[256];
};

struct line {
    char text[4096];
    size_t cursor; /* in bytes */
};

enum prompt_result {
    PROMPT_IGNORED,
    PROMPT_EDITED,
    PROMPT_ACCEPTED,
    PROMPT_CANCELLED,
};

enum prompt_result prompt_edit(struct line *line, key_code key);
/* Never accepts or cancels. Line ends are dropped unless `takes_lines`. */
enum prompt_result prompt_paste(struct line *line, wint_t character, bool takes_lines);

/* At the cursor; false, and nothing changes, if it does not fit. */
bool line_insert(struct line *line, const char *text);

/* With the cursor at its end; empty if the text does not fit. */
struct line line_of(const char *text);

#endif

#include "analyzer/cli/idle_lives.h"

#include "analyzer/base/text/safe.h"

enum {
    NAME_WIDTH = 20
};

void idle_lives_note(const struct console *console, const idle_lives *lives, const char *option)
{
    if (lives->count == 0)
        return;
    char name[TEXT_FIT_SIZE(NAME_WIDTH)];
    text_fit(name, sizeof name, lives->items[0].name, NAME_WIDTH);
    if (lives->count == 1)
        console_note(console, "%s hardly ran, and is left out: see %s.", name, option);
    else
        console_note(console, "%s and %zu more hardly ran, and are left out: see %s.", name,
                     lives->count - 1, option);
}

/* shapes SHAPE COUNT: a trace of one thread, set up by the environment, with that many plain
 * `spans`, `passes`, spans with `details` that all differ, or `blocks` that stay live. */
#include <passtrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMES = 8,
    FIRST_ADDRESS = 1 << 20,
    BLOCK_STRIDE = 48,
};

static void span(passtrace_name name, long number)
{
    (void)number;
    passtrace_begin(name);
    passtrace_end();
}

static void pass(passtrace_name name, long number)
{
    (void)number;
    passtrace_pass_begin(name, 0);
    passtrace_pass_end();
}

static void detailed_span(passtrace_name name, long number)
{
    char detail[64];
    snprintf(detail, sizeof detail, "project::function_%ld", number);
    passtrace_begin_detail(name, detail);
    passtrace_end();
}

static void block(passtrace_name name, long number)
{
    (void)name;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): only its value is recorded */
    passtrace_alloc((const void *)(uintptr_t)(FIRST_ADDRESS + number * BLOCK_STRIDE),
                    (size_t)(1 + number % BLOCK_STRIDE));
}

static const struct {
    const char *name;
    void (*record)(passtrace_name name, long number);
} shapes[] = {{"spans", span}, {"passes", pass}, {"details", detailed_span}, {"blocks", block}};

int main(int argc, char **argv)
{
    passtrace_name names[NAMES];
    for (int i = 0; i < NAMES; i++) {
        char text[32];
        snprintf(text, sizeof text, "pass_%d", i);
        names[i] = passtrace_intern(text);
    }
    for (size_t at = 0; argc == 3 && at < sizeof shapes / sizeof *shapes; at++) {
        if (strcmp(argv[1], shapes[at].name) != 0)
            continue;
        if (passtrace_start(NULL) != 0)
            return 1;
        const long count = strtol(argv[2], NULL, 10);
        for (long number = 0; number < count; number++)
            shapes[at].record(names[number % NAMES], number);
        return passtrace_stop() != 0;
    }
    return 2;
}

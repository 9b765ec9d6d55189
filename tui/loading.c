#include "tui/loading.h"

#include <unistd.h>

#include "analyzer/input/load.h"
#include "analyzer/text/safe.h"
#include "analyzer/text/units.h"
#include "tui/pacer.h"

struct progress {
    struct pacer pacer;
    int width; /* of the line now on the screen */
};

void say(const char *message)
{
    fputs("passtrace: ", stderr);
    text_print(stderr, message);
    fputc('\n', stderr);
}

static void erase_progress(struct progress *progress)
{
    if (progress->width > 0)
        fprintf(stderr, "\r%*s\r", progress->width, "");
    progress->width = 0;
}

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
    struct progress *progress = context;
    if (pacer_is_due(&progress->pacer))
        progress->width = fprintf(stderr, "\rLoading %8s: %5s. Ctrl-C cancels.",
                                  readable_size((int64_t)total).text,
                                  readable_share((int64_t)done, (int64_t)total).text);
    return true;
}

static void warn(void *context, const char *message)
{
    erase_progress(context);
    say(message);
}

sqlite3 *loading_open(const char *const *inputs, size_t count, struct error *error)
{
    struct progress progress = {.pacer = pacer_start()};
    const struct load_options options = {
        .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
        .warn = warn,
        .context = &progress,
    };
    sqlite3 *db = load_open(inputs, count, &options, error);
    erase_progress(&progress);
    return db;
}

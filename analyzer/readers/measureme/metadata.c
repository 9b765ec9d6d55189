/* It looks like JSON, but the command has Rust's escapes, which no JSON parser takes. */
#include "analyzer/readers/measureme/metadata.h"

#include "analyzer/readers/chrome/arguments.h"

/* Empty if the text lacks it. */
static struct slice after(struct slice text, struct slice mark)
{
    const char *found = memmem(text.bytes, text.size, mark.bytes, mark.size);
    return slice_from(text, found != NULL ? (size_t)(found - text.bytes) + mark.size : text.size);
}

static struct slice until(struct slice text, char end)
{
    const char *found = memchr(text.bytes, end, text.size);
    return found != NULL ? (struct slice){text.bytes, (size_t)(found - text.bytes)} : text;
}

/* As rustc does, short of reading the source: by the option, else by the file. */
static struct slice crate_of(struct slice command)
{
    const struct slice option = after(command, SLICE(" --crate-name"));
    if (option.size > 1)
        return until(slice_from(option, 1), ' ');
    const char *end = memmem(command.bytes, command.size, ".rs ", strlen(".rs "));
    const char *start = end;
    while (end != NULL && start > command.bytes && start[-1] != '/' && start[-1] != ' ')
        start--;
    return start != end ? (struct slice){start, (size_t)(end - start)} : SLICE("rustc");
}

bool metadata_read(struct metadata *metadata, const struct strings *strings, const char *path,
                   struct error *error)
{
    const struct slice text = strings_metadata(strings);
    const struct slice counter = until(after(text, SLICE("\"counter\": { \"name\": \"")), '"');
    metadata->crate = crate_of(after(text, SLICE("\"cmd\": \"")));
    if (!integer_of(until(after(text, SLICE("\"start_time\": ")), ','),
                    &metadata->start_wall_time) ||
        !integer_of(until(after(text, SLICE("\"process_id\": ")), ','), &metadata->pid))
        return error_set(error, "%s: its metadata lacks the start time or the process's id", path);
    if (counter.size > 0 && !slice_equals(counter, SLICE("wall-time")))
        return error_set(error,
                         "%s: it counts something else than time; record it without "
                         "-Zself-profile-counter",
                         path);
    return true;
}

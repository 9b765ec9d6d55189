/* Folded stacks: lines of "OUTER;INNER COUNT", as flame graph tools take them. */
#include "analyzer/readers/reports/reader.h"

#include <string.h>

static bool is_comment(const char *line)
{
    return starts_with(line, "# ") || starts_with(line, "// ") || *line == '\0';
}

/* Cuts the count off the line. */
static bool take_count(char *line, int64_t *count)
{
    char *blank = strrchr(line, ' ');
    const char *at = blank;
    if (blank == NULL || !scan_decimal(&at, 1, count) || *at != '\0')
        return false;
    *blank = '\0';
    trim_end(line);
    return true;
}

/* Any log may have a line that ends in a number, so most lines must, and one must have a call. */
static bool recognizes(const char *path, const struct file_head *head)
{
    (void)path;
    char text[sizeof head->bytes + 1] = {0};
    memcpy(text, head->bytes, head->size);
    size_t stacks = 0, others = 0;
    bool has_call = false;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) != NULL;) {
        int64_t count;
        trim_end(line);
        if (is_comment(line))
            continue;
        if (take_count(line, &count)) {
            stacks++;
            has_call |= strchr(line, ';') != NULL;
        } else {
            others++;
        }
    }
    return has_call && stacks > 2 * others;
}

static void parse(struct text_input *input)
{
    for (char *line; (line = lines_next(input->lines)) != NULL;) {
        struct sink_weight weight = {.dur = SINK_UNKNOWN};
        if (is_comment(line))
            continue;
        if (!take_count(line, &weight.samples)) {
            text_fault(input, TEXT_BAD_ROW, "expected a stack and a count, such as main;parse 12");
            continue;
        }
        for (char *function; (function = strsep(&line, ";")) != NULL;)
            weight.stack = sink_call(input->sink, weight.stack, function, NULL, 0);
        sink_stack_total(input->sink, sink_track_upid(text_thread(input)), &weight);
    }
}

static bool probe_file(const char *path, struct input_probe *probe, struct error *error)
{
    return text_probe(path, "cpu", probe, error);
}

static bool read_file(const char *path, struct sink *sink, struct symbols *symbols,
                      const struct read_progress *progress, struct error *error)
{
    (void)symbols;
    struct text_input input = {.sink = sink, .program = "folded"};
    return text_read(&input, path, parse, progress, error);
}

const struct input_format folded_format = {
    .name = "folded", .recognizes = recognizes, .probe = probe_file, .read = read_file};

/* Folded stacks: lines of "OUTER;INNER COUNT", as flame graph tools take them. */
#include "analyzer/readers/sampled/reader.h"

#include <string.h>

/* Cuts the count off the line. */
static bool take_count(char *line, int64_t *count)
{
    char *blank = line + strlen(line);
    while (blank > line && *blank != ' ' && *blank != '\t')
        blank--;
    const char *at = blank;
    if (after_blanks(at) == at || !scan_decimal(&at, 1, count) || *at != '\0')
        return false;
    *blank = '\0';
    trim_end(line);
    return true;
}

/* Any log may have lines that end in a number, and source code has a blank after a semicolon. */
static void vote(char *line, struct line_votes *votes)
{
    int64_t count = 0;
    if (!take_count(line, &count)) {
        votes->others++;
        return;
    }
    const char *call = strchr(line, ';');
    votes->fitting++;
    votes->has_sign |= call != NULL && call[1] != ' ' && call[1] != '\0';
}

static bool recognizes(const char *path, const struct file_head *head)
{
    const char *suffix = strrchr(path, '.');
    return (suffix != NULL && strcmp(suffix, ".folded") == 0) ||
           sampled_lines_fit(path, head, vote);
}

/* Undoes what `export` does to the bytes that would be syntax. */
static const char *unescaped(char *name)
{
    char *to = strchr(name, '\\');
    if (to == NULL)
        return name;
    for (const char *from = to; *from != '\0'; to++) {
        if (scan_text(&from, "\\x3b"))
            *to = ';';
        else if (scan_text(&from, "\\x20"))
            *to = ' ';
        else if (scan_text(&from, "\\x23"))
            *to = '#';
        else
            *to = *from++;
    }
    *to = '\0';
    return name;
}

static void parse(struct text_input *input)
{
    lines_allow(input->lines, MAX_STACK_LINE_SIZE);
    for (char *line; (line = lines_next(input->lines)) != NULL;) {
        struct sink_weight weight = {.dur = SINK_UNKNOWN};
        if (*line == '\0' || (sampled_is_comment(line) && strchr(line, ';') == NULL))
            continue;
        if (!take_count(line, &weight.samples)) {
            if (!sampled_is_comment(line))
                text_fault(input, TEXT_BAD_ROW, "expected a stack and a count, as in main;lex 12");
            continue;
        }
        line += after_blanks(line) - line;
        for (char *name; (name = strsep(&line, ";")) != NULL;)
            weight.stack =
                sampled_call(input->sink, input->context, weight.stack, unescaped(name), NULL, 0);
        sink_stack_total(input->sink, sink_track_upid(text_thread(input)), &weight);
    }
}

static bool read_file(const char *path, struct sink *sink, struct symbols *symbols,
                      const struct read_progress *progress, struct error *error)
{
    struct text_input input = {.sink = sink, .program = "folded", .context = symbols};
    return text_read(&input, path, parse, progress, error);
}

const struct input_format folded_format = {
    .name = "folded", .recognizes = recognizes, .probe = sampled_probe, .read = read_file};

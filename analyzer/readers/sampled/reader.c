#include "analyzer/readers/sampled/reader.h"

#include "analyzer/symbols/symbols.h"

#include <string.h>

enum {
    VOTING_LINES = 24,
    MAX_HEADING_LINES = 4096, /* `perf script --header` has some for each core */
};

bool sampled_probe(const char *path, struct input_probe *probe, struct error *error)
{
    return text_probe(path, "cpu", probe, error);
}

uint32_t sampled_call(struct sink *sink, struct symbols *symbols, uint32_t caller,
                      const char *symbol, const char *file, uint32_t line)
{
    return sink_call(sink, caller,
                     demangle_function_cached(&symbols->functions, symbol, strlen(symbol)), file,
                     line);
}

bool sampled_is_comment(const char *line)
{
    return *line == '#' || starts_with(line, "// ");
}

bool sampled_lines_fit(const char *path, const struct file_head *head,
                       void (*vote)(char *line, struct line_votes *votes))
{
    struct error error;
    struct lines *lines = lines_are_text(head) ? lines_open(path, NULL, &error) : NULL;
    if (lines == NULL)
        return false;
    lines_allow(lines, MAX_STACK_LINE_SIZE);
    struct line_votes votes = {0};
    for (char *line;
         votes.fitting + votes.others < VOTING_LINES && 2 * votes.others < VOTING_LINES &&
         lines_counts(lines)->number < MAX_HEADING_LINES && (line = lines_next(lines)) != NULL;)
        if (*line != '\0' && !sampled_is_comment(line))
            vote(line, &votes);
    lines_close(lines, &error);
    return votes.has_sign && votes.fitting > votes.others;
}

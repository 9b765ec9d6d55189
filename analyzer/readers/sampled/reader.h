/* What the readers of sampled profiles share. */
#ifndef ANALYZER_READERS_SAMPLED_READER_H
#define ANALYZER_READERS_SAMPLED_READER_H

#include "analyzer/readers/reports/reader.h"

/* The `probe` of a profile of CPU time. */
bool sampled_probe(const char *path, struct input_probe *probe, struct error *error);

/* As sink_call(), for a name that may be a linker's symbol. */
uint32_t sampled_call(struct sink *sink, struct symbols *symbols, uint32_t caller,
                      const char *symbol, const char *file, uint32_t line);

/* What a file's first lines look like. */
struct line_votes {
    size_t fitting;
    size_t others;
    bool has_sign; /* something that no other text has */
};

/* True if `vote` finds a sign, and that most of the first lines fit. Empty lines and comments are
 * not put to it. */
bool sampled_lines_fit(const char *path, const struct file_head *head,
                       void (*vote)(char *line, struct line_votes *votes));

bool sampled_is_comment(const char *line);

enum {
    MAX_STACK_LINE_SIZE = 16 << 20 /* one line may hold a whole stack of C++ names */
};

#endif

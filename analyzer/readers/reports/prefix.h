/* What a build tool or a CI system puts before each line of another tool's output. No tool is known
 * by name: a format says where its own text starts in some lines, the words before that give a
 * shape, and the other lines lose the words that have that shape. */
#ifndef ANALYZER_READERS_REPORTS_PREFIX_H
#define ANALYZER_READERS_REPORTS_PREFIX_H

#include "analyzer/readers/format.h"

enum {
    MAX_PREFIX_WORDS = 16,
    MAX_LABEL_SIZE = 256,
};

/* For each word, the mark that ends it, or 0 for a number, or a for any other. */
struct prefix_shape {
    size_t count;
    char ends[MAX_PREFIX_WORDS];
    bool is_glued;      /* no blank follows the last */
    size_t inner_marks; /* how often the last has its mark before its end, as in "a.log:12:" */
};

/* The words of a prefix that are no clock or line number, and so may tell one job from another. */
struct job_label {
    size_t size;
    char text[MAX_LABEL_SIZE];
};

/* Adds what fits. */
void job_label_add(struct job_label *label, const char *text, size_t size);

/* For text that starts with a name, and so does not show where: passes over the words before
 * `limit` that no name has, such as "[INFO]", "3>", "web-1 |", "make[81]:" and "12.5". */
const char *prefix_guess(const char *line, const char *limit);

/* Where the format's own text starts, or NULL if the line does not tell. */
const char *prefix_end(const struct input_format *format, const char *line);

/* Of the words before `end`. */
struct prefix_shape prefix_shape_of(const char *line, const char *end);

/* What follows the prefix and one blank, so that indentation stays. NULL if the line has no prefix
 * of that shape. Adds to the label, unless that is NULL. */
const char *prefix_skip(const struct prefix_shape *shape, const char *line,
                        struct job_label *label);

#endif

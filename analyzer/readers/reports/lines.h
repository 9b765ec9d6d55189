/* The lines of a log as the tool printed them, however it was saved: decompressed, in UTF-8, and
 * without byte order marks, terminal codes, other tools' prefixes or blanks at the end. */
#ifndef ANALYZER_READERS_REPORTS_LINES_H
#define ANALYZER_READERS_REPORTS_LINES_H

#include "analyzer/readers/format.h"

enum {
    MAX_LINE_SIZE = 1 << 16 /* longer lines are passed over, and counted */
};

struct lines;

struct line_counts {
    uint64_t number; /* of the latest line, from 1 */
    size_t max_size;
    uint64_t too_long;
    uint64_t first_too_long;
    uint64_t untaken_targets;
};

/* False if the head is of a binary file. */
bool lines_are_text(const struct file_head *head);

/* NULL if the file cannot be opened. `progress` must outlive the result, or be NULL. */
struct lines *lines_open(const char *path, const struct read_progress *progress,
                         struct error *error);

/* Replaces MAX_LINE_SIZE. */
void lines_allow(struct lines *lines, size_t max_size);

/* By default, lines lose a prefix that all the first ones have. After the first of these they keep
 * it. After the second they lose those of the format's reports, and come job by job. */
void lines_keep_prefixes(struct lines *lines);
void lines_follow_format(struct lines *lines, const struct input_format *format);

/* From now on, keeps what a build tool's latest line said it was making. The second hands that
 * over, to be freed; it is NULL until the next such line. */
void lines_follow_steps(struct lines *lines);
char *lines_take_target(struct lines *lines);

/* The caller may change the line, which lasts until the next call. NULL at the end. */
char *lines_next(struct lines *lines);

const struct line_counts *lines_counts(const struct lines *lines);

/* False if the file could not be read to its end. */
bool lines_close(struct lines *lines, struct error *error);

#endif

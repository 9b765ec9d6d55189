/* The later steps of a format whose events are those of a Chrome trace. See format.h. */
#ifndef ANALYZER_READERS_CHROME_PARSED_H
#define ANALYZER_READERS_CHROME_PARSED_H

#include "analyzer/readers/chrome/trace.h"

struct parsed_input {
    struct trace trace;
    bool is_whole;
    bool is_joined;
    struct error error;
};

/* With the sorters `whole` and `pairs`. */
struct parsed_input *parsed_create(void);

bool parsed_probe(const char *path, struct input_probe *probe, struct error *error);
bool parsed_feed(struct parsed_input *parsed, uint64_t bytes, struct sink *sink,
                 struct symbols *symbols, const struct read_progress *progress,
                 struct error *error);
void parsed_join(struct parsed_input *parsed, struct join *join, struct sink *sink,
                 struct symbols *symbols, const struct read_progress *progress);

#endif

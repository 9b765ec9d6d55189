/* Reads JSON as people print it by hand, a token at a time. It is for what strict.h has refused,
 * and for the text around the events. */
#ifndef ANALYZER_READERS_CHROME_PARSE_LOOSE_H
#define ANALYZER_READERS_CHROME_PARSE_LOOSE_H

#include "analyzer/readers/chrome/facts.h"
#include "analyzer/readers/chrome/parse/json.h"

enum loose_status {
    LOOSE_GOES_ON, /* from `at`, with more text */
    LOOSE_WHOLE,   /* the outermost value has ended */
    LOOSE_STOPPED, /* by the handler; it can go on */
    LOOSE_MALFORMED,
    LOOSE_TOO_DEEP,
};

enum loose_expectation {
    LOOSE_VALUE,
    LOOSE_KEY,
    LOOSE_COLON,
    LOOSE_COMMA,
};

/* The first two return false to stop. The others may be NULL. */
struct loose_handler {
    bool (*take_key)(void *context, struct slice key);
    bool (*enter)(void *context, bool is_array);
    void (*leave)(void *context);
    void (*take_value)(void *context, enum argument_type type, struct slice value);
};

/* Starts zeroed but for the first three. */
struct loose {
    const struct loose_handler *handler;
    void *context;
    struct facts *repairs; /* may be NULL */

    size_t at; /* in the text: after the token that the handler is given */
    enum loose_expectation expects;
    size_t depth;
    bool is_array[CHROME_MAX_NESTING + 1]; /* by depth */
    byte_array decoded;
};

/* `offset` is that of the text in the file. `is_last` says that no more text follows. */
enum loose_status loose_parse(struct loose *loose, struct slice text, uint64_t offset,
                              bool is_last);

void loose_free(struct loose *loose);

#endif

/* Reads JSON as people print it by hand, and calls what yajl would call. It is for what strict.h
 * has refused, and for the text around the events. */
#ifndef ANALYZER_READERS_CHROME_PARSE_LOOSE_H
#define ANALYZER_READERS_CHROME_PARSE_LOOSE_H

#include "analyzer/readers/chrome/facts.h"
#include "analyzer/readers/chrome/parse/json.h"

enum loose_status {
    LOOSE_GOES_ON, /* from `at`, with more text */
    LOOSE_WHOLE,   /* the outermost value has ended */
    LOOSE_STOPPED, /* by a callback; it can go on */
    LOOSE_MALFORMED,
    LOOSE_TOO_DEEP,
};

enum loose_expectation {
    LOOSE_VALUE,
    LOOSE_KEY,
    LOOSE_COLON,
    LOOSE_COMMA,
};

/* Starts zeroed but for the first three. */
struct loose {
    const yajl_callbacks *callbacks; /* those for null and booleans may be NULL */
    void *context;
    struct facts *repairs; /* may be NULL */

    size_t at; /* in the text: after the token that a callback is given */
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

/* The backslashes in a JSON string. */
#ifndef ANALYZER_READERS_CHROME_PARSE_ESCAPES_H
#define ANALYZER_READERS_CHROME_PARSE_ESCAPES_H

#include "analyzer/readers/chrome/event.h"

/* Of the text between the quotes, in place of what `decoded` held. False if a backslash is no
 * escape. */
bool escapes_decode(struct slice raw, byte_array *decoded);

#endif

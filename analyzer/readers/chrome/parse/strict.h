/* Reads an event that is sound JSON, several times as fast as a general parser. It judges nothing:
 * whatever it refuses is left to loose.h, which reads the same from all that this accepts. */
#ifndef ANALYZER_READERS_CHROME_PARSE_STRICT_H
#define ANALYZER_READERS_CHROME_PARSE_STRICT_H

#include "analyzer/readers/chrome/parse/members.h"

/* Returns the size of the object that the text starts with, or 0 if it is refused, as is any that
 * reaches the last few bytes of the text. `decoded` is room for strings with escapes. */
size_t strict_parse(struct members *members, struct slice text, byte_array *decoded);

#endif

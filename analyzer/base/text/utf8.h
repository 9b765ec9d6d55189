/* Makes any bytes valid UTF-8. */
#ifndef ANALYZER_BASE_TEXT_UTF8_H
#define ANALYZER_BASE_TEXT_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/* True if the text is valid UTF-8 and holds no NUL. */
bool utf8_is_clean(const char *text, size_t size);

/* A terminated copy, to be freed, with each NUL and each invalid byte spelled `\xNN`, so that
 * texts which differ only in such bytes stay apart. Control characters are kept. */
char *utf8_clean_copy(const char *text, size_t size);

#endif

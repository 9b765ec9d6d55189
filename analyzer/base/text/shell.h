/* Words as a POSIX shell would read them. */
#ifndef ANALYZER_BASE_TEXT_SHELL_H
#define ANALYZER_BASE_TEXT_SHELL_H

#include <stddef.h>

/* One line, with quotes around the words that need them, to be freed. NULL for no words. */
char *shell_join(const char *const *words, size_t count);

#endif

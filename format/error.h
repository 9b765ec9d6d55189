/* One-line errors that name the file, the place and the cause. */
#ifndef FORMAT_ERROR_H
#define FORMAT_ERROR_H

#include <stdbool.h>

struct error {
    char message[4608]; /* a whole path and a sentence; may hold any bytes of the path */
};

/* Always false, so that a failing function can `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif

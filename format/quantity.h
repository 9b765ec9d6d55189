/* Durations and sizes as settings spell them, whatever the host's locale. */
#ifndef FORMAT_QUANTITY_H
#define FORMAT_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* A decimal number with ns, us, ms, s, m or h, or a bare 0. False if it is malformed, or longer
 * than a year. */
bool quantity_duration(const char *text, uint64_t *ns);

/* A whole number, with an optional K, M or G for powers of 1024. False if it is malformed. */
bool quantity_size(const char *text, uint64_t *bytes);

#endif

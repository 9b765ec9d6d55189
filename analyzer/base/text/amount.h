/* Figures as people type them: 10ms, 1.5GiB, 10%, 200. */
#ifndef ANALYZER_BASE_TEXT_AMOUNT_H
#define ANALYZER_BASE_TEXT_AMOUNT_H

#include "analyzer/base/text/units.h"

#include <stddef.h>

enum {
    UNIT_SHARE = UNIT_BYTES + 1 /* in millionths */
};

/* The unit of the amount in the first `size` bytes: an enum figure_unit, UNIT_SHARE, or -1 if they
 * hold none. It is never negative. */
int amount_parse(const char *text, size_t size, int64_t *amount);

#endif

/* What can be measured, and the columns that show it in every view. */
#ifndef TUI_MEASURE_H
#define TUI_MEASURE_H

#include <stddef.h>

#include "analyzer/query/cost.h"
#include "tui/style.h"

enum {
    MEASURE_COUNT = 3,
    MAX_COLUMNS = 5
};

struct measure {
    const char *title;
    enum figure total;
    enum figure self;
    enum figure columns[MAX_COLUMNS]; /* a narrow screen loses the last first */
    size_t column_count;
    enum style bar_style;
    const char *advice; /* for an input that lacks it */
};

extern const struct measure measures[MEASURE_COUNT];

#endif

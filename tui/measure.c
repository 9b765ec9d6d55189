#include "tui/measure.h"

static const char allocation_advice[] =
    "This input has no allocations. To get them, record with\n\n"
    "    passtrace record --alloc stacks -- COMMAND\n\n"
    "or call passtrace_alloc() from the program's own allocator.";

const struct measure measures[MEASURE_COUNT] = {
    {
        .title = "time",
        .total = FIGURE_TOTAL_DUR,
        .self = FIGURE_SELF_DUR,
        .columns = {FIGURE_TOTAL_DUR, FIGURE_SELF_DUR, FIGURE_CALLS, FIGURE_MAX_DUR,
                    FIGURE_MIN_DUR},
        .column_count = 5,
        .bar_style = STYLE_TIME_BAR,
        .advice = "This input has no times. To get them, record with\n\n"
                  "    passtrace record -- COMMAND",
    },
    {
        .title = "allocated bytes",
        .total = FIGURE_ALLOC_BYTES,
        .self = FIGURE_SELF_ALLOC_BYTES,
        .columns = {FIGURE_ALLOC_BYTES, FIGURE_SELF_ALLOC_BYTES, FIGURE_CALLS, FIGURE_ALLOC_COUNT},
        .column_count = 4,
        .bar_style = STYLE_MEMORY_BAR,
        .advice = allocation_advice,
    },
    {
        .title = "allocation count",
        .total = FIGURE_ALLOC_COUNT,
        .self = FIGURE_SELF_ALLOC_COUNT,
        .columns = {FIGURE_ALLOC_COUNT, FIGURE_SELF_ALLOC_COUNT, FIGURE_CALLS, FIGURE_ALLOC_BYTES},
        .column_count = 4,
        .bar_style = STYLE_MEMORY_BAR,
        .advice = allocation_advice,
    },
};

#include "tui/view.h"

const struct view_type *const view_types[VIEW_COUNT] = {
    [VIEW_PASSES] = &passes_view, [VIEW_TOP] = &top_view,
    [VIEW_FLAME] = &flame_view,   [VIEW_TIMELINE] = &timeline_view,
    [VIEW_MEMORY] = &memory_view, [VIEW_COUNTERS] = &counters_view,
    [VIEW_CODE] = &code_view,     [VIEW_SQL] = &sql_view,
    [VIEW_DIFF] = &diff_view,     [VIEW_PROCESSES] = &processes_view,
    [VIEW_INFO] = &info_view,
};

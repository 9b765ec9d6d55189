/* Every view, in the order of the tabs: its id, its struct view_type, and the key that shows it.
 * A view need not have a key, which is then 0: every one can be reached by its title. */
#ifndef TUI_VIEWS_ALL_H
#define TUI_VIEWS_ALL_H

#define EACH_VIEW(ROW)                       \
    ROW(VIEW_PASSES, passes_view, '1')       \
    ROW(VIEW_TOP, top_view, '2')             \
    ROW(VIEW_FLAME, flame_view, '3')         \
    ROW(VIEW_TIMELINE, timeline_view, '4')   \
    ROW(VIEW_MEMORY, memory_view, '5')       \
    ROW(VIEW_COUNTERS, counters_view, '6')   \
    ROW(VIEW_CODE, code_view, '7')           \
    ROW(VIEW_SQL, sql_view, '8')             \
    ROW(VIEW_DIFF, diff_view, '9')           \
    ROW(VIEW_PROCESSES, processes_view, 'P') \
    ROW(VIEW_BUILD, build_view, 'B')         \
    ROW(VIEW_INFO, info_view, '0')

#define VIEW_ID(id, type, key) id,
enum view_id {
    EACH_VIEW(VIEW_ID) VIEW_COUNT
};

struct view_tab {
    const struct view_type *type;
    char key;
};

extern const struct view_tab view_tabs[VIEW_COUNT];

#endif

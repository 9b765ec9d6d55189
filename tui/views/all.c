#include "tui/view.h"

#define DECLARATION(id, type, key) extern const struct view_type type;
EACH_VIEW(DECLARATION)

#define TAB(id, type, key) [id] = {&(type), key},
const struct view_tab view_tabs[VIEW_COUNT] = {EACH_VIEW(TAB)};

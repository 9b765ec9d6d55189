/* Finds the stretches of a recording whose events were kept (spec/trace.md, "Windows"). */
#ifndef FORMAT_READ_WINDOWS_H
#define FORMAT_READ_WINDOWS_H

#include "format/read/catalog.h"

typedef LIST(struct trace_window) window_list;

/* Gives each chunk its window, and notes what is missing between chunks. Of the windows' times it
 * sets what the headers tell. False if there is no memory. */
bool windows_find(window_list *windows, struct catalog *catalog, bool is_flight_recorder);

/* Once the facts have raised their ends, and set the `heap_time` of those that state it. */
void windows_settle(window_list *windows, const struct trace_process *process);

#endif

/* Lines and inlined calls from DWARF. A unit is indexed when an address first falls in it. */
#ifndef ANALYZER_SYMBOLS_DEBUG_INFO_H
#define ANALYZER_SYMBOLS_DEBUG_INFO_H

#include "analyzer/base/intern.h"
#include "analyzer/symbols/resolver.h"

#include <elfutils/libdw.h>

typedef ARRAY(struct source_frame) frame_list;

struct debug_info;

/* `directory` is that of the file, with its slash. The frames' texts are kept in `texts`. */
struct debug_info *debug_info_new(Dwarf *dwarf, const char *directory, struct intern_table *texts);
void debug_info_free(struct debug_info *info);

bool debug_info_is_split(const struct debug_info *info);

/* The first .dwo file that was needed and could not be used, and why; else NULL. */
const char *debug_info_missing_part(const struct debug_info *info);

/* Appends at least one frame, innermost first. The last has no function if DWARF names none. */
void debug_info_frames(struct debug_info *info, uint64_t address, frame_list *frames);

/* The line that declares the function around the address; 0 if unknown. */
uint32_t debug_info_declared_line(struct debug_info *info, uint64_t address);

#endif

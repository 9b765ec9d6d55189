/* A trace finds its parts, its ring file and its saved names beside it. When only some of these
 * were compressed, the rest are linked into the folder where those were unpacked. */
#ifndef ANALYZER_IMPORT_PACKED_NEIGHBOURS_H
#define ANALYZER_IMPORT_PACKED_NEIGHBOURS_H

#include "analyzer/import/files.h"

/* The names of the files that are read with `file`; none unless it is a trace. */
message_list neighbours_of(const struct input_file *file);

/* Links the file `name` from beside `packed` to beside `unpacked`, if there is one. */
void neighbour_link(const char *packed, const char *unpacked, const char *name);

/* Points each plain file to such a link, if another file of its trace was unpacked. */
void neighbours_reunite(input_files *files);

#endif

/* Puts what archives and compressed files hold in their place among the input files.
 *
 * A member is named ARCHIVE/MEMBER, and counts as found in a directory unless it is the only one.
 * A file is unpacked once in the life of the process, or again if it changes. */
#ifndef ANALYZER_IMPORT_PACKED_UNPACK_H
#define ANALYZER_IMPORT_PACKED_UNPACK_H

#include "analyzer/import/files.h"

/* A named file is told by its content. One that was found must also have a suffix such as ".zip",
 * since a build directory is full of jars and packages. */
bool input_file_is_packed(const struct input_file *file);

/* What goes wrong with a file that was found is added to `problems`; with a named one, it fails. */
bool input_files_unpack(input_files *files, const struct load_options *options,
                        message_list *problems, struct error *error);

#endif

/* Expands INPUTs into the files that they stand for. */
#ifndef ANALYZER_IMPORT_FILES_H
#define ANALYZER_IMPORT_FILES_H

#include "analyzer/import/load.h"

/* Lines that each start with a file's name. */
typedef ARRAY(char *) message_list;

void message_list_free(message_list *messages);

/* Appends each INPUT or, for a directory, the regular files below it in the order of their names.
 * What cannot be read below a directory goes to `problems`. False if an INPUT itself cannot. */
bool input_files_collect(const char *const *inputs, size_t count,
                         const struct load_options *options, input_files *files,
                         message_list *problems, struct error *error);

void input_file_free(struct input_file *file);

/* The cause in an error about the file, without the path before it. */
const char *input_file_cause(const struct input_file *file, const struct error *error);

/* Sets the error for INPUTs that are sound but give nothing to read, and returns false. */
bool input_files_explain_none(const char *const *inputs, size_t count, struct error *error);

#endif

/* Scratch directories that last as long as this process, however it ends. For any thread. */
#ifndef ANALYZER_BASE_SCRATCH_TREE_H
#define ANALYZER_BASE_SCRATCH_TREE_H

#include "format/error.h"

/* The path of a new, empty directory, to be freed; or NULL. Messages are to say `shown_as` in
 * place of that path and the slash after it. */
char *scratch_tree_add(const char *shown_as, struct error *error);

/* A copy of a message, to be freed, with the paths of these directories as they are to be shown. */
char *scratch_tree_reword(const char *message);
void scratch_tree_reword_error(struct error *error);

#endif

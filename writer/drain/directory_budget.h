/* Keeps the traces of one file pattern within a budget, across restarts. */
#ifndef WRITER_DRAIN_DIRECTORY_BUDGET_H
#define WRITER_DRAIN_DIRECTORY_BUDGET_H

#include "writer/core/common/settings.h"

/* Removes the oldest recordings until the rest fit beside the one called `own_name` (which may not
 * exist yet) at its largest. It calls `breathe`, unless NULL, between files. */
void directory_trim(int directory, const char *own_name, const struct settings *settings,
                    void (*breathe)(void *context), void *context);

/* Gives each name in the directory to `note`. `breathe` may be NULL. */
void directory_list(int directory, void (*note)(void *context, const char *name),
                    void (*breathe)(void *context), void *context);

#endif

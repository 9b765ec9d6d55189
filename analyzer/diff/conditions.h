/* How the runs were made, where that bears on comparing them. */
#ifndef ANALYZER_DIFF_CONDITIONS_H
#define ANALYZER_DIFF_CONDITIONS_H

#include "analyzer/diff/diff.h"

/* Adds to diff->warnings; diff->unit is set. */
bool conditions_compare(struct diff_side old, struct diff_side new, struct diff *diff,
                        struct error *error);

/* Takes the message, and frees it. */
void diff_warn(struct diff *diff, char *message);

#endif

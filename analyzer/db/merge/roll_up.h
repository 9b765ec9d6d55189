/* Adds the source's rows of a roll-up to the target's, which it reads only where they change. */
#ifndef ANALYZER_DB_MERGE_ROLL_UP_H
#define ANALYZER_DB_MERGE_ROLL_UP_H

#include "analyzer/db/merge/rules.h"
#include "analyzer/db/sequence.h"

/* Makes the twin that keeps it by run, and the index of its groups, where they are missing. */
void roll_up_prepare(struct sequence *sequence, const struct table_rule *table);

/* To the twin alone. `has_twin` is of the source. */
void roll_up_add(struct sequence *sequence, const struct table_rule *table, bool has_twin);

/* Brings the twin's rows of the runs after `last_run` into the table itself. */
void roll_up_combine(struct sequence *sequence, const struct table_rule *table, int64_t last_run);

#endif

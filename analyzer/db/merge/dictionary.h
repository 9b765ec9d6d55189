/* Finds the rows of the source's dictionaries that the target has already. The target's table
 * `_shared_id` gives the id for each key, so that no dictionary is read. */
#ifndef ANALYZER_DB_MERGE_DICTIONARY_H
#define ANALYZER_DB_MERGE_DICTIONARY_H

#include "analyzer/db/merge/functions.h"
#include "analyzer/db/sequence.h"

/* Makes and fills `_shared_id`, if it is missing. */
void dictionaries_prepare(struct sequence *sequence);

/* Gives each row of the source the id of an equal one, or else a new one. Returns the last id from
 * before. */
int64_t dictionary_match(struct sequence *sequence, const struct table_rule *table,
                         struct id_move *move);

#endif

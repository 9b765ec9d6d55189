/* Brings the tables of an older file up to tables.sql (spec/migrations.md). */
#ifndef ANALYZER_DB_MIGRATION_H
#define ANALYZER_DB_MIGRATION_H

#include "analyzer/db/sequence.h"

/* Shows today's tables and views, through the lowest layer if need be, and leaves the file alone.
 */
void migration_show(struct sequence *sequence);

/* Changes the file. After a failure it is rubbish, so it must be a copy. */
void migration_apply(struct sequence *sequence);

/* Gives `name`, which holds rows like those of `table`, the columns that it lacks. */
void migration_add_columns(struct sequence *sequence, const char *name, const char *table);

#endif

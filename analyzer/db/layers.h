/* Changes what a connection sees of a table, without changing the file.
 *
 * The first layer brings the views into `temp`, where a name hides the same in `main`. So whatever
 * shadows a table reaches every view, and every query that names the table. Each layer works on
 * what those before it show; add them in order, and lift only the last. */
#ifndef ANALYZER_DB_LAYERS_H
#define ANALYZER_DB_LAYERS_H

#include "analyzer/db/schema.h"

enum layer {
    LAYER_MIGRATION,
    LAYER_RUN,
    LAYER_SELECTION,
    LAYER_COUNT,
};

/* A layer's own version of the table `_span` is `_span__selection`. Give its other tables and views
 * in `temp` that ending too, and they are lifted with it. */
#define IN_SELECTION "__selection"

/* Hides the file's views behind today's, and defines LAYER_MIGRATION, all at once: for each of its
 * tables, a SELECT. */
void layer_lay_first(struct sequence *sequence, const struct sql_pair *selects, size_t count);

/* The name under which `layer` reads a table, whether it shadows it or not. For `%z`. */
char *layer_below(struct sequence *sequence, enum layer layer, const char *table);

/* Shows only the rows that meet a condition, in which the table is `r`. */
void layer_filter(struct sequence *sequence, enum layer layer, const char *table,
                  const char *format, ...);

/* Shows the rows of a SELECT, which has the table's columns. */
void layer_define(struct sequence *sequence, enum layer layer, const char *table,
                  const char *format, ...);

/* Shows a new, empty table with today's columns and indexes. */
void layer_replace(struct sequence *sequence, enum layer layer, const char *table);

/* The name under which to fill that. For `%z`. */
char *layer_own(enum layer layer, const char *table);

/* Undoes all that the layer did, if anything. No statement may be in the middle of its rows. */
void layer_lift(struct sequence *sequence, enum layer layer);

#endif

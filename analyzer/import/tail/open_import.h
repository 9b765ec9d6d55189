/* An import of recordings that stays open, to be fed what they add and those that join them. It
 * lasts as long as its process. */
#ifndef ANALYZER_IMPORT_TAIL_OPEN_IMPORT_H
#define ANALYZER_IMPORT_TAIL_OPEN_IMPORT_H

#include "analyzer/db/store.h"
#include "analyzer/import/tail/tail.h"

struct open_import *open_import_begin(const char *const *inputs, size_t count,
                                      const struct load_options *options, struct store *store);

/* Feeds what is new. After anything but TAIL_READ the import is of no more use. */
enum tail_outcome open_import_advance(struct open_import *import, struct error *error);

/* Feeds the newest events too, and finishes the sink. */
void open_import_end(struct open_import *import);

#endif

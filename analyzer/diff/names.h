/* Names without the parts that change from one build or checkout to the next. */
#ifndef ANALYZER_DIFF_NAMES_H
#define ANALYZER_DIFF_NAMES_H

#include "analyzer/base/intern.h"

/* Adds the absolute paths of files that the text mentions. */
void names_collect_paths(const char *text, struct intern_table *paths);

/* Adds the pairs of directories under which two runs have the same files. */
void names_find_prefixes(const struct intern_table *paths, const struct intern_table *other_paths,
                         struct intern_table *prefixes);

/* Both are to be freed. */
char *name_without_prefixes(const char *text, const struct intern_table *prefixes);
char *name_without_stamps(const char *text);

#endif

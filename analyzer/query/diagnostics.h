/* The losses and repairs that bear on the figures, one per kind. */
#ifndef ANALYZER_QUERY_DIAGNOSTICS_H
#define ANALYZER_QUERY_DIAGNOSTICS_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct diagnostic {
    char *kind;
    int64_t file_count; /* of files with this kind */
    char *path;         /* of the worst of them; NULL if the message names it */
    char *message;      /* about that one */
};

typedef ARRAY(struct diagnostic) diagnostic_list;

/* Leaves out the files that were skipped as no profile or as copies: no figure lacks anything. */
bool diagnostics_load(sqlite3 *db, diagnostic_list *diagnostics, struct error *error);
void diagnostics_free(diagnostic_list *diagnostics);

#endif

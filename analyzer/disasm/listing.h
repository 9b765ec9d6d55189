/* A function's machine code between its source lines. Its texts may hold any bytes. */
#ifndef ANALYZER_DISASM_LISTING_H
#define ANALYZER_DISASM_LISTING_H

#include "analyzer/base/array.h"
#include "analyzer/model/measure.h"
#include "analyzer/symbols/functions.h"
#include "format/error.h"

#include <sqlite3.h>

struct listing_row {
    bool is_source;   /* a line of source, which stands before its instructions */
    char *text;       /* empty for a line that cannot be read */
    const char *file; /* NULL if unknown; it lasts as long as the resolver */
    uint32_t line;
    uint64_t address; /* with `end`, an instruction's place in the file */
    uint64_t end;
    int64_t cost; /* in the measure; a call has its callees' */
    int64_t companion_cost;
    bool estimated;
};

typedef ARRAY(struct listing_row) listing;

/* Appends the function's rows. The module's path must be that of the binary with the code. */
bool listing_add(listing *rows, struct resolver_module *module,
                 const struct function_symbol *function, struct error *error);

/* Fills in what the instructions cost. Fails if the database has no stack through this build. */
bool listing_annotate(listing *rows, struct resolver_module *module, sqlite3 *db,
                      const struct measure *measure, struct error *error);

void listing_free(listing *rows);

#endif

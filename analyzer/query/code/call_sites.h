/* What each instruction in a stack cost, with its callees. */
#ifndef ANALYZER_QUERY_CODE_CALL_SITES_H
#define ANALYZER_QUERY_CODE_CALL_SITES_H

#include "analyzer/model/measure.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct call_site {
    const char *module, *build_id; /* "" if not known */
    int64_t address;               /* of the return: past the instruction's first byte */
    int64_t cost, companion_cost;
    bool estimated;
};

/* An instruction counts once for a stack, however often it recurs there; it may come once for each
 * heap. See stacks_tell_call_sites() for what the database must keep. If `function` is not NULL,
 * only the addresses at which a frame has that are sure to come. */
bool call_sites_each(sqlite3 *db, const struct measure *measure, const char *function,
                     void (*take)(void *context, const struct call_site *site), void *context,
                     struct error *error);

#endif

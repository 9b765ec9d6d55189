/* Adds to a catalog what its recording has written since, and reads no chunk that it has. */
#ifndef FORMAT_READ_LIVE_CATCH_UP_H
#define FORMAT_READ_LIVE_CATCH_UP_H

#include "format/read/catalog.h"

struct catch_up {
    size_t first_chunk;      /* of the new ones, after which come those from the ring file */
    uint64_t bytes;          /* of the new ones */
    int64_t first_undrained; /* the time of the first event that only the ring file has */
};

/* False on an error, and if what there is now does not continue the catalog, which is then of no
 * more use. Pointers to chunks are dead either way. */
bool catalog_catch_up(struct catalog *catalog, struct catch_up *news, struct error *error);

#endif

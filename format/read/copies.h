/* Joins the chunks of a recording's other traces, such as its snapshots, to those of one. */
#ifndef FORMAT_READ_COPIES_H
#define FORMAT_READ_COPIES_H

#include "format/read/catalog.h"

/* The files stay open here, since the joined chunks point to them. Starts zeroed. */
struct copies {
    struct catalog *catalogs;
    size_t count;
};

/* `catalog` is open, and gains the chunks and the problems of the traces at `paths`. Release the
 * copies whatever the result. */
bool copies_join(struct copies *copies, struct catalog *catalog, const char *const *paths,
                 size_t count, struct error *error);
void copies_release(struct copies *copies);

#endif

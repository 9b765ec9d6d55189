/* A recording whose files were removed makes new ones, under the same names. */
#ifndef WRITER_DRAIN_RENEWAL_H
#define WRITER_DRAIN_RENEWAL_H

#include "writer/drain/output.h"

/* True if the trace has new ones. What cannot be made now is left for the next call, and its
 * removed file stays in use.
 *
 * Threads write to the ring file at any moment, so it cannot be replaced, and a removed file cannot
 * be given a name again. It gets a link to the drain's descriptor in /proc instead. */
bool renew_removed_files(struct output *output);

#endif

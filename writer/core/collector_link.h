/* A host's calls to record's collector. Each holds two descriptors for a moment, and keeps none. */
#ifndef WRITER_CORE_COLLECTOR_LINK_H
#define WRITER_CORE_COLLECTOR_LINK_H

#include "writer/core/common/handshake.h"

enum {
    NO_COLLECTOR = 1 /* a result: there is none, or none that will serve this process */
};

/* Each gives 0, NO_COLLECTOR or -errno. */

/* Gets a ring file, and maps it as the recording's. Sets `*is_refused` if the collector has none.
 */
int collector_attach(const struct settings *settings, const char *program, bool *is_refused);
int collector_notice(const struct notice *notice);

/* With REQUEST_SNAPSHOT: has the collector fill the file. */
int collector_snapshot(int descriptor);

#endif

/* The one line that a reader must see before trusting the figures. */
#ifndef ANALYZER_QUERY_BANNER_H
#define ANALYZER_QUERY_BANNER_H

#include "format/error.h"

#include <sqlite3.h>

struct banner {
    /* Such as "cc1 (pid 41) was killed by SIGKILL with 3 spans open", then any loss. Empty when
     * no process died and nothing was lost, repaired or estimated. May hold any bytes of a name. */
    char text[512];
    bool is_grave; /* more than a note that a process is running, or on how figures were taken */
};

bool banner_load(sqlite3 *db, struct banner *banner, struct error *error);

#endif

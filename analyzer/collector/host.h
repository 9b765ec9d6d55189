/* Serving one call to the collector, and with it one process for as long as that records. */
#ifndef ANALYZER_COLLECTOR_HOST_H
#define ANALYZER_COLLECTOR_HOST_H

#include "analyzer/collector/roster.h"

/* Takes over the connection. */
void host_serve(const struct collector_setup *setup, int connection);

#endif

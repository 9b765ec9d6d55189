/* One connection to the collector: its request, and the reply. */
#ifndef ANALYZER_COLLECTOR_CALL_H
#define ANALYZER_COLLECTOR_CALL_H

#include "analyzer/collector/roster.h"

/* Never waits. False if the request has yet to come; else the connection is closed. */
bool call_answer(const struct collector_setup *setup, int connection);

#endif

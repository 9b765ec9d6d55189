/* The collector's process. Its main thread answers the calls. */
#ifndef ANALYZER_COLLECTOR_SERVER_H
#define ANALYZER_COLLECTOR_SERVER_H

#include "analyzer/collector/roster.h"

/* On the channel, record sends a struct command_ending. The collector answers with the notices that
 * no trace holds, and then one of these causes. */
enum {
    COLLECTOR_ENDS = -1,
    COLLECTOR_STAYS = -2,
};

/* In a fresh copy of record's process. */
_Noreturn void server_run(const struct collector_setup *setup, int channel);

void server_remove_socket(const struct collector_setup *setup);

#endif

/* The collector drains the rings of a recorded command's processes from outside them. It is a
 * process of its own, in a session of its own, so that it goes on for those that outlive record. */
#ifndef ANALYZER_COLLECTOR_COLLECTOR_H
#define ANALYZER_COLLECTOR_COLLECTOR_H

#include "analyzer/collector/roster.h"
#include "format/error.h"

/* record's hold on it. */
struct collector {
    struct collector_setup setup;
    pid_t pid;
    int channel;
};

/* Before the command starts, and with its environment in place: opens the sockets, and sets the
 * variable that leads to them. Close it whatever the result. */
bool collector_open(struct collector *collector, int directory, struct error *error);

/* Once the command runs; `notice`, unless NULL, is of the command itself. If this fails, the
 * command's processes record by themselves. */
bool collector_start(struct collector *collector, pid_t command, const struct notice *notice,
                     struct error *error);

/* Once it has ended. Returns when the traces of all ended processes are whole, and adds the notices
 * that no trace holds. False if the collector was killed. */
bool collector_settle(struct collector *collector, struct command_ending ending,
                      notice_list *notices);

void collector_close(struct collector *collector);

#endif

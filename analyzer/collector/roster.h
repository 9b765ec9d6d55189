/* What the collector's threads share: the hosts that are being served, and record's news. */
#ifndef ANALYZER_COLLECTOR_ROSTER_H
#define ANALYZER_COLLECTOR_ROSTER_H

#include "analyzer/base/array.h"
#include "writer/core/common/handshake.h"
#include "writer/drain/drain.h"

typedef ARRAY(struct notice) notice_list;

struct collector_setup {
    struct collector_address address;
    struct settings settings;
    int directory;
    int listeners[SOCKET_KINDS]; /* -1: none */
    pid_t command;
};

struct command_ending {
    int32_t wait_status;
    int32_t left_processes;
};

/* A process that has a ring file. The roster's lock covers the fields from `next` on. */
struct host {
    pid_t pid;
    struct drain *drain;
    _Atomic int snapshot; /* a file to fill, or -1 */
    _Atomic bool has_probes;
    _Atomic bool has_executed; /* another program has attached under its pid */
    struct host *next;
    bool is_settled; /* it was seen alive after the command's end */
};

/* A call is in hand from the moment it is accepted until its host, if any, has left. */
void roster_begin_call(void);
void roster_end_call(void);

/* A host is removed while its drain is still open, and forgotten once its ring file is gone. */
void roster_add(struct host *host);
void roster_remove(struct host *host);
void roster_forget(void);

/* Gives the host the file, unless it has one in hand. False if there is no such host. */
bool roster_aim_snapshot(pid_t pid, uint64_t recording_id, int descriptor);

/* Notices wait here for the oldest host, whose trace then holds them. */
void roster_add_notice(struct notice notice);
void roster_write_notices(struct host *host);
notice_list roster_take_notices(void);

/* From record: the command's ending, or NULL if record is gone. Returns once every host has been
 * finished or found alive. */
void roster_settle(const struct command_ending *ending);
bool roster_is_settling(void);
void roster_mark_settled(struct host *host);

/* The command's status as waitpid() gave it. False if record went without telling. */
bool roster_await_command(int *wait_status);

bool roster_has_hosts(void);

/* Waits until no call has been in hand for that long. No other is then taken up. */
void roster_await_quiet(int64_t quiet_ns);

#endif

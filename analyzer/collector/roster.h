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

/* See host.h. */
struct host {
    struct drain *drain;
    struct drain_job job;
    struct settings settings;
    char program[NOTICE_SUBJECT_SIZE];
    bool is_command;
    _Atomic int snapshot; /* a file to fill, or -1 */
    _Atomic bool has_probes;
    _Atomic bool has_executed; /* another program has attached under its pid */

    /* Its worker's. */
    struct host *next_arrival;
    uint32_t rings_seen;
    int64_t due;
    int64_t seen_alive;
    bool knew_of_settling;

    /* Under the roster's lock. */
    struct host *next;
    bool is_settled; /* it was seen alive after the command's end */
};

static inline struct bell *host_bell(const struct host *host)
{
    return &drain_control(host->drain)->work;
}

/* First, on the main thread: if the process is killed, the kernel then tells each listed host. */
void roster_open(void);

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

/* While settling: the command's status as waitpid() gave it, and when. False if record went without
 * telling. */
bool roster_command_ending(int *wait_status, int64_t *time);

/* When the last host left; INT64_MAX while there is any. */
int64_t roster_empty_since(void);

#endif

/* A notice says that a program was not recorded, or not all of it, and why (spec/trace.md). */
#ifndef FORMAT_NOTICE_H
#define FORMAT_NOTICE_H

#include "format/record.h"

#include <stddef.h>

/* Stored in traces: only append. */
enum notice_cause {
    NOTICE_START_FAILED = 0,
    NOTICE_STATIC = 1,
    NOTICE_SET_ID = 2,
    NOTICE_FOREIGN_LOADER = 3,
    NOTICE_NO_VARIABLES = 4,
    NOTICE_PRELOAD_UNREADABLE = 5,
    NOTICE_SECCOMP = 6,
    NOTICE_SANITIZER = 7,
    NOTICE_ALLOCATOR_UNSEEN = 8,
    NOTICE_COLLECTOR_GONE = 9,
    NOTICE_RING_DAMAGED = 10,
    NOTICE_NO_THREAD = 11,
    NOTICE_LOCKED_MEMORY = 12,
    NOTICE_NO_CLOCK = 13,
    NOTICE_NO_SAMPLES = 14,
    NOTICE_SIGNAL_STACK = 15,
    NOTICE_SIGNAL_TAKEN = 16,
    NOTICE_SAMPLING_FILTERED = 17,
    NOTICE_NO_PASSES = 18,
    NOTICE_NO_PROFILE = 19,
    NOTICE_NO_GCC_PLUGIN = 20,
    NOTICE_CAUSE_COUNT,
};

enum notice_value {
    NOTICE_CAUSE,
    NOTICE_PID,
    NOTICE_ERROR,
    NOTICE_VALUE_COUNT,
};

enum {
    NOTICE_SUBJECT_SIZE = 64,
    NOTICE_TEXT_SIZE = 512,
};

struct notice {
    int32_t cause;
    int32_t pid;                       /* 0 if unknown */
    int32_t error;                     /* an errno, or 0 */
    char subject[NOTICE_SUBJECT_SIZE]; /* a program or a library; terminated */
};

struct notice_kind {
    const char *word; /* the kind in `diagnostic` */
    const char *effect;
    const char *reason;
    const char *remedy;
    bool loses_blocks; /* the trace that holds the notice lacks allocations or releases */
};

extern const struct notice_kind notice_kinds[NOTICE_CAUSE_COUNT];

const char *notice_remedy(enum notice_cause cause, int error);

/* The subject is the last part of `path`, cut to fit. */
struct notice notice_make(enum notice_cause cause, const char *path, int32_t pid, int error);

/* The record points into the notice and into `values`. */
struct record notice_record(const struct notice *notice, int64_t values[NOTICE_VALUE_COUNT]);

/* False for a cause that this release does not know. */
bool notice_from_record(struct notice *notice, const struct record *record);

/* One line for those notices that have the cause: whom, what happened, and the remedy. Returns
 * their number. */
size_t notices_describe(const struct notice *notices, size_t count, enum notice_cause cause,
                        char text[NOTICE_TEXT_SIZE]);

#endif

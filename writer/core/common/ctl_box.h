/* Where `passtrace ctl` leaves a request for the drain, and finds the answer. One ctl uses it at a
 * time, under a lock on the ring file that the drain never waits for. Anybody who can write that
 * file can put any bytes here. Atomics are sequentially consistent, and order the rest. */
#ifndef WRITER_CORE_COMMON_CTL_BOX_H
#define WRITER_CORE_COMMON_CTL_BOX_H

#include "writer/core/common/system.h"
#include "writer/core/common/tuning.h"

/* Changes with these structs, and with their place in the file. */
#define CTL_VERSION 0x316C746373736170U /* "passctl1" */

enum {
    CTL_TEXT_SIZE = 1024
};

enum ctl_verb {
    CTL_STATUS,       /* the answer's text has the triggers */
    CTL_TUNE,         /* `setting`, an enum tuning_value, becomes `value` */
    CTL_SET_TRIGGERS, /* to `text` */
    CTL_SNAPSHOT,     /* the answer's `turn` says which it will be */
    CTL_FETCH,        /* the name of the snapshot whose turn is `value`, or CTL_UNCHANGED so far */
};

struct ctl_request {
    uint64_t nonce; /* so that equal requests have different tickets */
    uint32_t verb;
    uint32_t setting;
    int64_t value;
    char text[CTL_TEXT_SIZE];
};

enum ctl_outcome {
    CTL_DONE,
    CTL_UNCHANGED,
    CTL_MALFORMED,
    CTL_BARRED,  /* `detail` is an enum tuning_bar */
    CTL_REFUSED, /* the text says why, and `detail` is an errno or 0 */
};

struct ctl_answer {
    uint32_t outcome;
    int32_t detail;
    int64_t turn;
    struct tuning tuning; /* as it now is */
    char text[CTL_TEXT_SIZE];
};

struct ctl_box {
    _Atomic uint64_t version;
    /* The request's ticket. Whoever exchanges it for 0 has it: the drain, or a ctl that gives up.
     */
    _Atomic uint64_t asked;
    _Atomic uint64_t answered; /* the ticket that the answer is for */
    struct ctl_request request;
    struct ctl_answer answer;
};

/* Never 0. It is a hash, so stray bytes make no request. */
static inline uint64_t ctl_ticket(const struct ctl_request *request)
{
    return hash_bytes(CTL_VERSION, request, sizeof *request) | 1;
}

#endif

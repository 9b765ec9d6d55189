/* What went wrong with a trace: one entry per kind, with the first place and a count. */
#ifndef FORMAT_READ_PROBLEMS_H
#define FORMAT_READ_PROBLEMS_H

#include "format/read/reader.h"

enum problem_kind {
    /* The first kinds are enum loss_cause. */
    PROBLEM_FIRST_NOTICE = LOSS_CAUSE_COUNT, /* then enum notice_cause */
    PROBLEM_ROTATED = PROBLEM_FIRST_NOTICE + NOTICE_CAUSE_COUNT,
    PROBLEM_UNKNOWN_NAME,
    PROBLEM_UNKNOWN_CHUNK,
    /* From here on, damage. */
    PROBLEM_DAMAGED_BYTES,
    PROBLEM_INVALID_CHUNK,
    PROBLEM_MISSING_CHUNKS,
    PROBLEM_FOREIGN_CHUNKS,
    PROBLEM_TRUNCATED,
    PROBLEM_DAMAGED_RING,
    PROBLEM_KIND_COUNT,
};

struct problems {
    size_t count;
    struct trace_problem entries[PROBLEM_KIND_COUNT];
    char messages[PROBLEM_KIND_COUNT][512];
};

/* The first message of a kind is the one that is kept. */
void problems_add(struct problems *problems, enum problem_kind kind, uint64_t count,
                  const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Those of another file, which their messages then name. */
void problems_add_all(struct problems *problems, const struct problems *others, const char *name);

void problems_add_loss(struct problems *problems, enum loss_cause cause, uint64_t count);
void problems_add_notices(struct problems *problems, const struct notice *notices, size_t count);

#endif

/* The process's own account of its passes, tasks and collections, for printing without a trace. */
#ifndef WRITER_PROFILE_LEDGER_H
#define WRITER_PROFILE_LEDGER_H

#include "writer/profile/thread.h"

/* For the calling thread's next frame: keeps the text for its row of the stream, if there is one.
 */
void ledger_keep_detail(struct frame *frame, const struct record *record);

/* Count the calling thread's next frame in, and its top frame out. */
void ledger_open(struct frame *frame, bool accumulates);
void ledger_close(struct frame *frame, int64_t end, struct profile_cost *cost);

struct collection {
    passtrace_name pool;
    const char *cause;
    bool stops_all;
    int64_t start;
    int64_t end;
};

void ledger_charge(const struct collection *collection);

void ledger_print(FILE *out, unsigned columns);
void ledger_reset(void);
void ledger_stream(FILE *out);

#endif

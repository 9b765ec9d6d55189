/* The limits on unpacking one file, with all the archives inside it. */
#ifndef ANALYZER_IMPORT_PACKED_BUDGET_H
#define ANALYZER_IMPORT_PACKED_BUDGET_H

#include "analyzer/import/load.h"

struct budget {
    const struct load_options *options; /* for progress */
    uint64_t size;                      /* of the outermost file */
    uint64_t position;                  /* in that */
    uint64_t decompressed;              /* which includes a tar's headers */
    uint64_t written;                   /* which includes a sparse member's holes */
    uint64_t members;
    unsigned depth; /* how many packed files lie around the one at hand */
    bool is_spent;  /* a limit was passed */
    bool is_cancelled;
};

/* Reports progress. False, with the cause, if cancelled or past a limit. */
bool budget_check(struct budget *budget, struct error *error);

#endif

/* The process that holds a tail's import, and how it is asked for a reading. */
#ifndef ANALYZER_IMPORT_TAIL_SERVER_H
#define ANALYZER_IMPORT_TAIL_SERVER_H

#include "analyzer/import/tail/tail.h"

struct tail_link {
    int socket; /* takes a request, and gives a byte once the answer is written */
    int answer; /* a file: a struct tail_answer and, after TAIL_READ, a page map */
    int pages;
};

struct tail_request {
    bool spans, stacks, allocations;
};

struct tail_answer {
    enum tail_outcome outcome;
    struct error error;
};

/* Returns when the socket is closed. */
void tail_serve(struct tail_link link, const char *const *inputs, size_t count,
                const struct load_options *options);

#endif

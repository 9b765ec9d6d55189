/* Numbers the names of a trace, which each chunk spells out anew. */
#ifndef FORMAT_READ_TEXTS_H
#define FORMAT_READ_TEXTS_H

#include "format/read/list.h"

#include <stdint.h>

/* Starts zeroed. */
struct texts {
    void *tree;
    LIST(struct text *) by_number;
    bool failed; /* for lack of memory */
};

/* 0 for the empty text, and on failure. */
uint32_t texts_number(struct texts *texts, const char *bytes, size_t size);

/* Terminated. */
const char *texts_get(const struct texts *texts, uint32_t number);

void texts_release(struct texts *texts);

#endif

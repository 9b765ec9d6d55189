/* Gives each distinct text a dense id from 1, like an intern table, but keeps the texts in a
 * temporary file: a large build has gigabytes of names, of which a report reads back a few.
 * Texts are told apart by 128 bits of their hashes. A zeroed one is empty. */
#ifndef ANALYZER_SINK_BUILD_TEXTS_H
#define ANALYZER_SINK_BUILD_TEXTS_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"

struct filed_text {
    uint64_t check; /* the half of the hash that is not the map's key */
    uint64_t end;   /* where the next one starts */
};

struct filed_texts {
    ARRAY(struct filed_text) list;
    struct map ids_by_hash;
    ARRAY(char) newest; /* what follows the file's bytes */
    uint64_t file_size;
    int descriptor; /* if there is a file */
    bool has_file;
    bool stays_in_memory; /* since the file could not be written */
};

uint32_t filed_texts_add(struct filed_texts *texts, const char *text, size_t size);

/* A terminated copy, to be freed. NULL, with errno, if the file cannot be read. */
char *filed_texts_read(const struct filed_texts *texts, uint32_t id);

void filed_texts_free(struct filed_texts *texts);

#endif

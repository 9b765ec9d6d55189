/* The strings of a self-profile. They come after most of the events, and so are read first. */
#ifndef ANALYZER_READERS_MEASUREME_STRINGS_H
#define ANALYZER_READERS_MEASUREME_STRINGS_H

#include "analyzer/base/map.h"
#include "analyzer/readers/measureme/pages.h"

struct strings {
    size_t id_size;
    byte_array data;
    struct map addresses; /* in `data`, by the ids of the index */
};

/* False if the file is of no use. Free the strings either way. */
bool strings_load(struct strings *strings, const char *path, struct error *error);

/* Replaces `text`, with "" if the file lacks the string. One of more than 16 KiB is cut. */
void strings_get(const struct strings *strings, uint64_t id, byte_array *text);

/* The JSON about the process, with all of its command line. */
struct slice strings_metadata(const struct strings *strings);

void strings_free(struct strings *strings);

#endif

/* What a self-profile says of its process. */
#ifndef ANALYZER_READERS_MEASUREME_METADATA_H
#define ANALYZER_READERS_MEASUREME_METADATA_H

#include "analyzer/readers/measureme/strings.h"

struct metadata {
    int64_t pid;
    int64_t start_wall_time;
    struct slice crate; /* holds as long as the strings */
};

bool metadata_read(struct metadata *metadata, const struct strings *strings, const char *path,
                   struct error *error);

#endif

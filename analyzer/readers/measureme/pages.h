/* A file of measureme, the library that writes rustc's self-profile: a header, then pages that
 * each carry on one of three streams. Numbers are little-endian. */
#ifndef ANALYZER_READERS_MEASUREME_PAGES_H
#define ANALYZER_READERS_MEASUREME_PAGES_H

#include "analyzer/readers/chrome/event.h"
#include "analyzer/readers/format.h"

#define MEASUREME_MAGIC "MMPD"

enum {
    MEASUREME_HEADER_SIZE = 8 /* of the file, and of each stream */
};

enum page_tag {
    PAGE_EVENTS = 0,
    PAGE_STRINGS = 1,
    PAGE_INDEX = 2,
};

struct pages {
    const char *path;
    struct stream *stream;
    size_t id_size;  /* of a string's id or address: 4 in version 8, and 8 in version 9 */
    uint64_t offset; /* of what is read next */
    bool is_cut;
    bool is_damaged; /* no page starts at `offset` */
    enum page_tag tag;
    byte_array page; /* the latest, or what there is of it */
};

/* False, with nothing to close, if it is of another version. */
bool pages_open(struct pages *pages, const char *path, struct error *error);
bool pages_next(struct pages *pages);

/* False if the pages did not go on to the end of the file. */
bool pages_close(struct pages *pages, struct error *error);

uint64_t little_endian(const char *bytes, size_t size);

#endif

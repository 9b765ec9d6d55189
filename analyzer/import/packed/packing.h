/* Tells how a file is packed. */
#ifndef ANALYZER_IMPORT_PACKED_PACKING_H
#define ANALYZER_IMPORT_PACKED_PACKING_H

#include "analyzer/readers/format.h"

#define PACKED_IS_UNCHANGEABLE "an archive or a compressed file is never changed; unpack it first"

enum packing {
    PACKING_NONE,
    PACKING_TAR,
    PACKING_ZIP,
    PACKING_STREAM, /* gzip or zstd, which base/stream.h reads */
    PACKING_FILTER, /* xz or bzip2 */
};

enum packing packing_of_head(const struct file_head *head);

/* PACKING_NONE if it cannot be read. */
enum packing packing_of_file(const char *path);

/* The end of `name` if it is like ".gz" or ".zip"; else NULL. */
const char *packing_suffix(const char *name);

/* Of a PACKING_STREAM: whether it holds nothing that needs a file of its own. The readers of
 * profiles decompress as they go, which takes no scratch space. */
bool packing_is_left_to_readers(const char *path);

#endif

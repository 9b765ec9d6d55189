/* The files that a compiler read, and the chains of includes that led to each header. A zeroed one
 * is empty. Ids are indexes plus one. */
#ifndef ANALYZER_SINK_BUILD_INCLUDES_H
#define ANALYZER_SINK_BUILD_INCLUDES_H

#include "analyzer/base/intern.h"
#include "analyzer/sink/build/sum.h"

/* One spelling of a file's path. */
struct included_file {
    uint32_t header; /* 0 if it is no header */
    uint32_t base_name;
};

struct header_sum {
    struct build_sum sum;
    bool is_direct; /* somewhere, no header included it */
};

/* A chain is a shorter one, or 0, and one more file; or the end of a longer one. */
struct chain_link {
    uint32_t before;
    uint32_t base_name; /* or CHAIN_CUT plus the number of files to keep */
};

#define CHAIN_CUT (UINT32_C(1) << 31)

struct chain_sum {
    uint32_t header;
    uint32_t chain;
    struct build_sum sum;
};

struct includes {
    struct intern_table spellings;
    ARRAY(struct included_file) files; /* by spelling */
    struct intern_table base_names;
    struct intern_table header_paths;
    ARRAY(struct header_sum) headers;
    ARRAY(struct chain_link) chains;
    struct map chain_ids;
    ARRAY(struct chain_sum) chain_sums;
    struct map chain_sum_ids;
};

struct included_file includes_file(struct includes *includes, const char *path, size_t size);
uint32_t includes_extend(struct includes *includes, uint32_t chain, uint32_t base_name);
void includes_add(struct includes *includes, uint32_t header, uint32_t chain, bool is_direct,
                  const struct build_sum *part);

/* "a.h > b.h", to be freed; NULL if it has no file. Cut chains may differ and yet have one text. */
char *includes_chain_text(const struct includes *includes, uint32_t chain);

void includes_free(struct includes *includes);

/* A terminated copy, to be freed. */
char *with_forward_slashes(const char *path, size_t size);

#endif

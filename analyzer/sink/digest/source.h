/* The stacks of one kind of weight, read from the views into arrays, to make a digest from. */
#ifndef ANALYZER_SINK_DIGEST_SOURCE_H
#define ANALYZER_SINK_DIGEST_SOURCE_H

#include "analyzer/base/intern.h"
#include "analyzer/db/sequence.h"
#include "analyzer/model/measure.h"

enum {
    UNKNOWN_NAME = 1 /* the number of UNKNOWN_FUNCTION */
};

/* Numbers the texts of code, and the heaps' names, alike each time. `by_text_id` may be NULL. */
void digest_read_names(struct sequence *sql, struct intern_table *names, struct map *by_text_id);

/* Links are indexes. The first frame and the first stack are empty, and stand for none. */
struct digest_frame {
    int64_t id;
    uint32_t first_name, name_count; /* outermost first; for blocks, without the allocator's */
};

struct digest_stack {
    uint32_t caller; /* an earlier one */
    uint32_t frame;
};

struct digest_share {
    int64_t path;
    uint32_t stack;
    uint32_t heap : 31; /* a name */
    uint32_t estimated : 1;
};

struct digest_source {
    size_t figure_count;
    struct intern_table names;
    ARRAY(uint32_t) frame_names;
    ARRAY(struct digest_frame) frames;
    ARRAY(struct digest_stack) stacks;
    ARRAY(int64_t) stack_ids;
    ARRAY(struct digest_share) shares;
    ARRAY(int64_t) figures; /* by share, then as weights_next() has them; may be QUERY_UNKNOWN */
};

size_t digest_count_figures(const struct weights *weights);

/* Into a zeroed source, or one of other weights, whose stacks then need no second reading. Free it
 * even if the sequence has failed. */
void digest_source_read(struct digest_source *source, struct sequence *sql,
                        const struct weights *weights);
void digest_source_free(struct digest_source *source);

/* A share's figure, or 0. */
static inline int64_t digest_known(const struct digest_source *source, size_t share, size_t figure)
{
    const int64_t value = source->figures.items[share * source->figure_count + figure];
    return value != QUERY_UNKNOWN ? value : 0;
}

/* Both are known. It stops at INT64_MAX or its negative. */
static inline int64_t digest_add(int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum) || sum == QUERY_UNKNOWN)
        return a > 0 ? INT64_MAX : -INT64_MAX;
    return sum;
}

#endif

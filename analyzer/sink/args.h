/* Sets of arguments. Equal sets share their rows, as long as a cache of fixed size holds them. */
#ifndef ANALYZER_SINK_ARGS_H
#define ANALYZER_SINK_ARGS_H

#include "analyzer/base/intern.h"
#include "analyzer/sink/sink.h"

/* Packed arguments, one after another. */
typedef ARRAY(char) packed_args;

/* Starts zeroed. */
struct arg_sets {
    struct intern_table recent;
    int64_t forgotten_count;
};

void args_pack(packed_args *packed, const struct sink_arg *args, size_t count);

/* For the two below, which keep each key once. spec/sql.md states it. */
enum {
    MAX_SPAN_KEYS = 256
};

/* Replaces or adds one among the arguments from `start` on. False if they have too many keys. */
bool args_set(packed_args *packed, size_t start, const struct sink_arg *arg);

/* Adds those in a range of `source` whose keys are new. Returns how many found no room. */
size_t args_adopt(packed_args *packed, const packed_args *source, size_t start, size_t end);

/* Takes the arguments from `start` on off `packed`. Returns their set's negative id, or 0. */
int64_t args_store(struct arg_sets *sets, struct store *store, packed_args *packed, size_t start);

#endif

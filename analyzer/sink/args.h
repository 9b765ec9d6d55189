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

/* Takes the arguments from `start` on off `packed`. Returns their set's negative id, or 0. */
int64_t args_store(struct arg_sets *sets, struct store *store, packed_args *packed, size_t start);

#endif

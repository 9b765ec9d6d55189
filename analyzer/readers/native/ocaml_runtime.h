/* The blocks that OCaml's runtime takes from malloc to hold its heap. Where the values in them are
 * recorded, they go to a heap of their own, so that each byte counts once. */
#ifndef ANALYZER_READERS_NATIVE_OCAML_RUNTIME_H
#define ANALYZER_READERS_NATIVE_OCAML_RUNTIME_H

#include "analyzer/base/map.h"
#include "analyzer/sink/sink.h"
#include "analyzer/symbols/resolver.h"

/* Zeroed, it moves no block. */
struct ocaml_runtime {
    uint32_t heap;     /* the sink's name; 0 if OCaml's values are not recorded */
    struct map frames; /* those that grow the heap, by the trace's id */
    struct map stacks; /* those with such a frame */
    struct map blocks; /* the live ones, by address */
};

void ocaml_runtime_note_frame(struct ocaml_runtime *runtime, uint32_t id,
                              struct source_frames sources);

/* Callers come first. */
void ocaml_runtime_note_stack(struct ocaml_runtime *runtime, uint32_t id, uint32_t caller,
                              uint32_t frame);

/* For malloc's blocks. The runtime's own change their heap, and are charged to no code. */
void ocaml_runtime_claim_alloc(struct ocaml_runtime *runtime, struct sink_block *block,
                               struct sink_origin *origin);
void ocaml_runtime_claim_free(struct ocaml_runtime *runtime, struct sink_block *block);

void ocaml_runtime_free(struct ocaml_runtime *runtime);

#endif

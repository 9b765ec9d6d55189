#include "analyzer/readers/native/ocaml_runtime.h"

#include "analyzer/base/array.h"

#include <string.h>

void ocaml_runtime_note_frame(struct ocaml_runtime *runtime, uint32_t id,
                              struct source_frames sources)
{
    /* OCaml 4's major and minor heaps, and OCaml 5's large blocks. */
    static const char *const growers[] = {"caml_alloc_for_heap", "caml_set_minor_heap_size",
                                          "caml_set_minor_heap_wsz", "caml_shared_try_alloc"};
    for (size_t depth = 0; depth < sources.count; depth++)
        for (size_t index = 0; index < COUNT_OF(growers); index++)
            if (strcmp(sources.items[depth].function, growers[index]) == 0)
                map_add(&runtime->frames, id, 1);
}

void ocaml_runtime_note_stack(struct ocaml_runtime *runtime, uint32_t id, uint32_t caller,
                              uint32_t frame)
{
    if (runtime->frames.count > 0 &&
        (map_get(&runtime->frames, frame) != 0 || map_get(&runtime->stacks, caller) != 0))
        map_add(&runtime->stacks, id, 1);
}

void ocaml_runtime_claim_alloc(struct ocaml_runtime *runtime, struct sink_block *block,
                               struct sink_origin *origin)
{
    if (runtime->heap == 0 || map_get(&runtime->stacks, origin->stack) == 0)
        return;
    map_add(&runtime->blocks, block->address, 1);
    block->heap = runtime->heap;
    origin->stack = 0;
}

void ocaml_runtime_claim_free(struct ocaml_runtime *runtime, struct sink_block *block)
{
    if (runtime->heap == 0 || map_get(&runtime->blocks, block->address) == 0)
        return;
    map_remove(&runtime->blocks, block->address);
    block->heap = runtime->heap;
}

void ocaml_runtime_free(struct ocaml_runtime *runtime)
{
    map_free(&runtime->frames);
    map_free(&runtime->stacks);
    map_free(&runtime->blocks);
}

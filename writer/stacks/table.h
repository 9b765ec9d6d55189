/* Call stacks, interned as a tree: a stack is a frame and the stack of its caller. Frames last as
 * long as the process; stacks, which are many, as long as one recording. */
#ifndef WRITER_STACKS_TABLE_H
#define WRITER_STACKS_TABLE_H

#include "writer/passtrace.h"

enum {
    MAX_STACK_FRAMES = 512
};

/* The frame for a return address at that offset of a module. With the definitions' lock held.
 * 0 if there is no room. */
uint32_t frame_of_code(uint32_t module, uint64_t offset);

/* The frame for a place in a runtime's own source, or 0. */
uint32_t frame_of_source(const passtrace_frame *place);

/* Extends the stack `caller` by the frames, which are given innermost first, and returns the
 * result. `stacks`, unless NULL, gets the stack that ends at each frame. If the tree is full, it
 * returns 0. */
uint32_t stack_extend(uint32_t caller, const uint32_t *frames, uint32_t count, uint32_t *stacks);

/* For when the tree is full: the stack of the innermost few frames alone, or 0. */
uint32_t stack_of_innermost(const uint32_t *frames, uint32_t count);

/* With the definitions' lock held: a recording begins, with room for so many stacks. */
void stacks_begin(uint32_t limit);

#endif

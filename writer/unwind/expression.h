/* The DWARF expressions that say where a frame is: in the PLT, and where a runtime such as OCaml's
 * changes stacks. */
#ifndef WRITER_UNWIND_EXPRESSION_H
#define WRITER_UNWIND_EXPRESSION_H

#include "writer/unwind/registers.h"
#include "writer/unwind/stack_memory.h"

/* Reads a word of this stack or, more slowly, of any other. False if it cannot be read. */
bool read_any_word(const struct stack_memory *memory, uint64_t address, uint64_t *word);

/* `expression` begins with its size. False if it has what we do not know, or cannot read. */
bool expression_value(const uint8_t *expression, const struct registers *at,
                      const struct stack_memory *memory, uint64_t *value);

#endif

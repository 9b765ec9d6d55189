#ifndef ANALYZER_DISASM_TARGETS_H
#define ANALYZER_DISASM_TARGETS_H

#include "analyzer/disasm/objdump.h"

/* The text of an instruction of `function`, with its true target by source name, to be freed. */
char *instruction_readable(struct resolver_module *module, const struct function_symbol *function,
                           const struct instruction *instruction);

#endif

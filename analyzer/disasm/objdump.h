/* The instructions of a function, as the system's objdump decodes them. */
#ifndef ANALYZER_DISASM_OBJDUMP_H
#define ANALYZER_DISASM_OBJDUMP_H

#include "analyzer/base/array.h"
#include "analyzer/symbols/functions.h"
#include "format/error.h"

struct instruction {
    uint64_t address; /* in the file, or in its section of an unlinked object */
    uint64_t end;
    char *text;
    char *relocation; /* "R_X86_64_PLT32\tmalloc-0x4", or NULL */
    uint64_t relocation_address;
};

typedef ARRAY(struct instruction) instruction_list;

/* Runs $OBJDUMP, else objdump. Free the list after a failure too. */
bool objdump_function(const char *path, const struct function_symbol *function,
                      instruction_list *code, struct error *error);
void instructions_free(instruction_list *code);

#endif

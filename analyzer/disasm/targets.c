#include "analyzer/disasm/targets.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/ascii.h"
#include "analyzer/symbols/demangle/demangle.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The symbol may end in a version or in "@plt". */
static char *label(const char *symbol, int64_t offset)
{
    const size_t size = strcspn(symbol, "@");
    char *stem = memory_copy_text(symbol, size);
    char *name = demangle(stem);
    char distance[24] = "";
    if (offset)
        snprintf(distance, sizeof distance, "%c0x%" PRIx64, offset < 0 ? '-' : '+',
                 offset < 0 ? -(uint64_t)offset : (uint64_t)offset);
    char *text = memory_format("%s%s%s", name ? name : stem, symbol + size, distance);
    free(name);
    free(stem);
    return text;
}

/* Cuts "+0x10" or "-0x4" from a symbol. */
static int64_t cut_offset(char *symbol)
{
    char *sign = symbol + strlen(symbol);
    while (sign > symbol && *sign != '+' && *sign != '-')
        sign--;
    if (sign == symbol || strncmp(sign + 1, "0x", 2) != 0)
        return 0;
    const int64_t offset = (int64_t)strtoull(sign, NULL, 16);
    *sign = 0;
    return offset;
}

static char *section_label(struct resolver_module *module, const char *section, int64_t offset)
{
    const struct function_symbols all = module_functions(module);
    for (size_t i = 0; i < all.count; i++) {
        const struct function_symbol *function = &all.items[i];
        const uint64_t within = (uint64_t)offset - function->file_address;
        if (within < function->size && function->section && strcmp(function->section, section) == 0)
            return label(function->symbol, (int64_t)within);
    }
    return label(section, offset);
}

static char *relocation_label(struct resolver_module *module, const struct instruction *instruction)
{
    char *type = memory_format("%s", instruction->relocation);
    char *symbol = type + strcspn(type, "\t");
    if (*symbol)
        *symbol++ = 0;
    uint64_t offset = (uint64_t)cut_offset(symbol);
    /* x86-64 counts from the next instruction, and the addend makes up for that. */
    if (strstr(type, "X86_64") && (strstr(type, "PC") || strstr(type, "PLT32")))
        offset += instruction->end - instruction->relocation_address;
    char *text = *symbol == '.' ? section_label(module, symbol, (int64_t)offset)
                                : label(symbol, (int64_t)offset);
    free(type);
    return text;
}

/* NULL for objdump's guess in stripped code: an offset from whichever symbol it has left. */
static char *address_label(struct resolver_module *module, const struct function_symbol *function,
                           uint64_t address, const char *guess)
{
    const struct function_symbol *target =
        function->section ? NULL : module_function_at(module, address);
    if (target)
        return label(target->symbol, (int64_t)(address - target->address));
    char *symbol = memory_copy_text(guess, strcspn(guess, ">"));
    const int64_t offset = cut_offset(symbol);
    char *text = offset && strchr(symbol, '@') ? NULL : label(symbol, offset);
    free(symbol);
    return text;
}

char *instruction_readable(struct resolver_module *module, const struct function_symbol *function,
                           const struct instruction *instruction)
{
    /* A target reads "401126 <symbol+0x10>". */
    const char *text = instruction->text;
    const char *bracket = strstr(text, " <");
    const char *number = bracket ? bracket : text + strlen(text);
    while (bracket && number > text && ISXDIGIT(number[-1]))
        number--;
    char *name = NULL;
    const char *gap = " ";
    int kept = (int)strlen(text);
    if (instruction->relocation) {
        name = relocation_label(module, instruction);
        kept = (int)(number - text);
        gap = bracket ? "" : " ";
    } else if (bracket) {
        name = address_label(module, function, strtoull(number, NULL, 16), bracket + 2);
        kept = (int)(bracket - text);
    }
    char *readable = name ? memory_format("%.*s%s<%s>", kept, text, gap, name)
                          : memory_copy_text(text, (size_t)kept);
    free(name);
    return readable;
}

#include "analyzer/symbols/symbol_table.h"

#include "analyzer/symbols/elf_sections.h"

#include <string.h>

/* Of the names of one function, the last is used: so "malloc" must follow "__libc_malloc". */
static int most_public_last(const void *left, const void *right)
{
    const struct function_symbol *a = left;
    const struct function_symbol *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    const size_t a_private = strspn(a->symbol, "_");
    const size_t b_private = strspn(b->symbol, "_");
    if (a_private != b_private)
        return a_private > b_private ? -1 : 1;
    const size_t a_size = strlen(a->symbol);
    const size_t b_size = strlen(b->symbol);
    if (a_size != b_size)
        return a_size > b_size ? -1 : 1;
    return strcmp(b->symbol, a->symbol);
}

void symbol_table_read(struct symbol_table *table, Dwfl_Module *image, struct intern_table *texts)
{
    const int count = dwfl_module_getsymtab(image);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        GElf_Ehdr header;
        Elf *elf;
        const char *name =
            dwfl_module_getsym_info(image, i, &symbol, &address, &section, &elf, NULL);
        if (!name || !*name || section == SHN_UNDEF)
            continue;
        table->is_ocaml |= strcmp(name, "caml_program") == 0;
        const int type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !symbol.st_size)
            continue;
        if (strchr(name, '@'))
            name = intern_text(texts, intern(texts, name, strcspn(name, "@")));
        const bool unlinked = gelf_getehdr(elf, &header) && header.e_type == ET_REL;
        ARRAY_PUSH(&table->functions,
                   (struct function_symbol){
                       .symbol = name,
                       .address = address,
                       .size = symbol.st_size,
                       .section = unlinked ? elf_section_name(elf, elf_getscn(elf, section)) : NULL,
                       .file_address = symbol.st_value});
    }
    if (table->functions.count)
        qsort(table->functions.items, table->functions.count, sizeof *table->functions.items,
              most_public_last);
    for (size_t i = 0; i < table->functions.count; i++) {
        const struct function_symbol *function = &table->functions.items[i];
        ARRAY_PUSH(&table->code, (struct range){.start = function->address,
                                                .end = function->address + function->size,
                                                .value = i + 1});
    }
    ranges_sort(&table->code);
}

void symbol_table_free(struct symbol_table *table)
{
    ARRAY_FREE(&table->functions);
    ARRAY_FREE(&table->code);
}

const struct function_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    const size_t number = ranges_find(&table->code, address);
    return number ? &table->functions.items[number - 1] : NULL;
}

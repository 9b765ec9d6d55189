/* Sections of an ELF file, and the compression of them that libelf does not know. */
#ifndef ANALYZER_SYMBOLS_ELF_SECTIONS_H
#define ANALYZER_SYMBOLS_ELF_SECTIONS_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL if it is damaged. */
const char *elf_section_name(Elf *elf, Elf_Scn *section);

/* Both take NULL, which has none. */
bool elf_has_section(Elf *elf, const char *name);
bool elf_has_dwarf(Elf *elf);

/* If the file has sections that are compressed with zstd, closes it and gives a copy in memory that
 * has them expanded. Returns why that failed, or NULL. */
const char *elf_expand_zstd(int *descriptor);

/* Keeps libdw from unpacking what no name needs, such as the places of variables. */
void elf_hide_unused_dwarf(Elf *elf);

/* A copy in memory, with holes for the code and the data, that nothing done to the file can change.
 * Its size is taken from `*room`. -1 if that is too small, or the file is unusual. */
int elf_copy_for_naming(int descriptor, uint64_t *room);

#endif

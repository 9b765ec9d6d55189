/* Sections of an ELF file, and the compression of them that libelf does not know. */
#ifndef ANALYZER_SYMBOLS_ELF_SECTIONS_H
#define ANALYZER_SYMBOLS_ELF_SECTIONS_H

#include <libelf.h>
#include <stdbool.h>

/* Both take NULL, which has none. */
bool elf_has_section(Elf *elf, const char *name);
bool elf_has_dwarf(Elf *elf);

/* If the file has sections that are compressed with zstd, closes it and gives a copy in memory that
 * has them expanded. Returns why that failed, or NULL. */
const char *elf_expand_zstd(int *descriptor);

#endif

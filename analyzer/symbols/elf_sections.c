#include "analyzer/symbols/elf_sections.h"

#include <errno.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD */
    SECTION_ALIGNMENT = 8,
};

static const uint64_t max_expanded = (uint64_t)16 << 30;

bool elf_has_section(Elf *elf, const char *name)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *its =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (its && strcmp(its, name) == 0)
            return true;
    }
    return false;
}

bool elf_has_dwarf(Elf *elf)
{
    return elf_has_section(elf, ".debug_info") || elf_has_section(elf, ".zdebug_info");
}

/* 0 unless it is compressed with zstd. */
static uint64_t expanded_size(Elf_Scn *section)
{
    GElf_Chdr header;
    if (!gelf_getchdr(section, &header) || header.ch_type != COMPRESSED_WITH_ZSTD)
        return 0;
    return header.ch_size < max_expanded ? header.ch_size : max_expanded;
}

static uint64_t aligned(uint64_t size)
{
    return (size + SECTION_ALIGNMENT - 1) / SECTION_ALIGNMENT * SECTION_ALIGNMENT;
}

/* The copy is the file and then the expanded sections, to which their headers are made to point. */
static const char *fill_copy(Elf *elf, char *copy, uint64_t copy_size)
{
    size_t file_size = 0;
    const char *file = elf_rawfile(elf, &file_size);
    const Elf64_Ehdr *top = elf64_getehdr(elf);
    if (!top || top->e_ident[EI_DATA] != ELFDATA2LSB)
        return "not a 64-bit little-endian file";
    memcpy(copy, file, file_size);
    uint64_t end = aligned(file_size);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const uint64_t size = expanded_size(section);
        if (size == 0)
            continue;
        Elf64_Shdr header;
        const Elf_Data *stored = elf_rawdata(section, NULL);
        const uint64_t header_at = top->e_shoff + elf_ndxscn(section) * sizeof header;
        if (!stored || !gelf_getshdr(section, &header) || header_at > file_size - sizeof header ||
            end + size > copy_size ||
            ZSTD_decompress(copy + end, size, (const char *)stored->d_buf + sizeof(Elf64_Chdr),
                            stored->d_size - sizeof(Elf64_Chdr)) != size)
            return "a section that is compressed with zstd is damaged";
        header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        header.sh_offset = end;
        header.sh_size = size;
        header.sh_addralign = 1;
        memcpy(copy + header_at, &header, sizeof header);
        end += aligned(size);
    }
    return NULL;
}

static const char *write_copy(Elf *elf, int descriptor, uint64_t added)
{
    size_t file_size = 0;
    if (added >= max_expanded || !elf_rawfile(elf, &file_size))
        return "its sections are too large to expand";
    const uint64_t size = aligned(file_size) + added;
    if (descriptor < 0 || ftruncate(descriptor, (off_t)size) != 0)
        return strerror(errno);
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (copy == MAP_FAILED)
        return strerror(errno);
    const char *cause = fill_copy(elf, copy, size);
    munmap(copy, size);
    return cause;
}

const char *elf_expand_zstd(int *descriptor)
{
    Elf *elf = elf_begin(*descriptor, ELF_C_READ_MMAP, NULL);
    uint64_t added = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        added += aligned(expanded_size(section));
    const int copy = added > 0 ? memfd_create("expanded", MFD_CLOEXEC) : -1;
    const char *cause = added > 0 ? write_copy(elf, copy, added) : NULL;
    elf_end(elf);
    if (copy >= 0 && cause) {
        close(copy);
    } else if (copy >= 0) {
        close(*descriptor);
        *descriptor = copy;
    }
    return cause;
}

#include "analyzer/symbols/elf_sections.h"

#include <errno.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD */
    SECTION_ALIGNMENT = 8,
};

static const uint64_t max_expanded = (uint64_t)16 << 30;

const char *elf_section_name(Elf *elf, Elf_Scn *section)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0 || !gelf_getshdr(section, &header))
        return NULL;
    return elf_strptr(elf, names, header.sh_name);
}

static bool is_one_of(Elf *elf, Elf_Scn *section, const char *const *names)
{
    const char *its = elf_section_name(elf, section);
    while (its && *names && strcmp(its, *names) != 0)
        names++;
    return its && *names;
}

bool elf_has_section(Elf *elf, const char *name)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (is_one_of(elf, section, (const char *const[]){name, NULL}))
            return true;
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

static bool describes_no_code(Elf *elf, Elf_Scn *section)
{
    static const char *const names[] = {".debug_loc",
                                        ".debug_loclists",
                                        ".debug_macro",
                                        ".debug_macinfo",
                                        ".debug_pubnames",
                                        ".debug_pubtypes",
                                        NULL};
    return is_one_of(elf, section, names);
}

void elf_hide_unused_dwarf(Elf *elf)
{
    GElf_Ehdr top;
    if (!gelf_getehdr(elf, &top) || top.e_type == ET_REL) /* its relocations refer to them */
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (describes_no_code(elf, section) && gelf_getshdr(section, &header)) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
}

/* Whether naming reads it. */
static bool is_copied(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    static const char *const data[] = {".rodata",           ".data", ".data.rel.ro", ".rela.dyn",
                                       ".gcc_except_table", NULL};
    return gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
           !(header->sh_flags & SHF_EXECINSTR) && !is_one_of(elf, section, data) &&
           !describes_no_code(elf, section);
}

static bool take_room(uint64_t *room, uint64_t size)
{
    return !__builtin_sub_overflow(*room, size, room);
}

/* Takes from `*room` what the sections will fill, once they are expanded. */
static bool fits(Elf *elf, int descriptor, uint64_t file_size, uint64_t *room)
{
    bool has_zstd = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        Elf64_Chdr packed = {0};
        if (!is_copied(elf, section, &header))
            continue;
        if (header.sh_flags & SHF_COMPRESSED)
            (void)!pread(descriptor, &packed, sizeof packed, (off_t)header.sh_offset);
        if (!take_room(room, header.sh_size) || !take_room(room, packed.ch_size))
            return false;
        has_zstd |= packed.ch_type == COMPRESSED_WITH_ZSTD;
    }
    /* elf_expand_zstd() fills the holes, of this copy and of its own. */
    return !has_zstd || take_room(room, 2 * file_size);
}

static bool copy_range(int from, int to, uint64_t offset, uint64_t size)
{
    off_t at = (off_t)offset;
    return lseek(to, at, SEEK_SET) >= 0 && sendfile(to, from, &at, size) == (ssize_t)size;
}

static bool copy_sections(Elf *elf, int from, int to, off_t file_size)
{
    const Elf64_Ehdr *top = elf64_getehdr(elf);
    bool is_whole = top && top->e_type != ET_REL && top->e_shnum > 0 &&
                    ftruncate(to, file_size) == 0 && copy_range(from, to, 0, sizeof *top) &&
                    copy_range(from, to, top->e_phoff, top->e_phnum * sizeof(Elf64_Phdr)) &&
                    copy_range(from, to, top->e_shoff, top->e_shnum * sizeof(Elf64_Shdr));
    for (Elf_Scn *section = NULL; is_whole && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (is_copied(elf, section, &header))
            is_whole = copy_range(from, to, header.sh_offset, header.sh_size);
    }
    return is_whole;
}

int elf_copy_for_naming(int descriptor, uint64_t *room)
{
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    uint64_t left = *room;
    struct stat status;
    /* The old kind of compressed section has no such header to tell its size. */
    const bool has_room = fstat(descriptor, &status) == 0 &&
                          !elf_has_section(elf, ".zdebug_info") &&
                          fits(elf, descriptor, (uint64_t)status.st_size, &left);
    int copy = has_room ? memfd_create("sections", MFD_CLOEXEC) : -1;
    if (copy >= 0 && copy_sections(elf, descriptor, copy, status.st_size)) {
        *room = left;
    } else if (copy >= 0) {
        close(copy);
        copy = -1;
    }
    elf_end(elf);
    return copy;
}

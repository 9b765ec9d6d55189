#include "analyzer/symbols/unwind_table.h"

#include <dwarf.h>
#include <gelf.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* .eh_frame_hdr as every linker writes it. Entries follow, sorted by their functions. */
struct table_header {
    uint8_t version;
    uint8_t frames_encoding;
    uint8_t count_encoding;
    uint8_t entry_encoding;
    int32_t frames;
    uint32_t count;
};

/* Both from the header's address. */
struct table_entry {
    int32_t function;
    int32_t description;
};

/* How a description in .eh_frame usually begins. */
struct description {
    uint32_t length;
    uint32_t common_part;
    int32_t function; /* from this field's address */
    int32_t size;
};

static bool find_segment(Elf *elf, GElf_Phdr *segment)
{
    for (int index = 0; gelf_getphdr(elf, index, segment) != NULL; index++)
        if (segment->p_type == PT_GNU_EH_FRAME)
            return true;
    return false;
}

/* For a description in an unusual encoding. libdw may read all the others on its way there. */
static bool is_described(Dwfl_Module *image, uint64_t address)
{
    Dwarf_Addr bias = 0;
    Dwarf_CFI *frames = dwfl_module_eh_cfi(image, &bias);
    Dwarf_Frame *frame = NULL;
    const bool found = frames != NULL && dwarf_cfi_addrframe(frames, address - bias, &frame) == 0;
    free(frame);
    return found;
}

static bool is_usual(const struct table_header *header, uint64_t segment_size)
{
    return header->version == 1 && header->frames_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
           header->count_encoding == DW_EH_PE_udata4 &&
           header->entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
           header->count <= (segment_size - sizeof *header) / sizeof(struct table_entry);
}

/* The last whose function starts at or before the place. */
static bool find_entry(const char *entries, size_t count, int64_t place, struct table_entry *found)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        struct table_entry entry;
        memcpy(&entry, entries + middle * sizeof entry, sizeof entry);
        if (entry.function <= place) {
            *found = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0;
}

/* Not above 0 unless the description has the usual encoding, and so repeats the entry. */
static int32_t function_size(const char *file, size_t size, uint64_t table,
                             struct table_entry entry)
{
    struct description description;
    const uint64_t offset = table + (uint64_t)(int64_t)entry.description;
    if (offset > size || size - offset < sizeof description)
        return 0;
    memcpy(&description, file + offset, sizeof description);
    const int64_t field = entry.description + (int64_t)offsetof(struct description, function);
    return field + description.function == entry.function ? description.size : 0;
}

void unwind_table_find_start(Dwfl_Module *image, uint64_t address, uint64_t *start)
{
    Dwarf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(image, &bias);
    size_t size = 0;
    const char *file = elf != NULL ? elf_rawfile(elf, &size) : NULL;
    GElf_Phdr segment;
    struct table_header header;
    if (file == NULL || !find_segment(elf, &segment) || segment.p_offset > size ||
        segment.p_filesz > size - segment.p_offset || segment.p_filesz < sizeof header)
        return;
    memcpy(&header, file + segment.p_offset, sizeof header);
    const uint64_t base = bias + segment.p_vaddr;
    struct table_entry entry = {0};
    if (!is_usual(&header, segment.p_filesz) ||
        !find_entry(file + segment.p_offset + sizeof header, header.count,
                    (int64_t)(address - base), &entry))
        return;
    /* The table has no ends, and code without an entry must not go to the function before it. */
    const uint64_t function = base + (uint64_t)(int64_t)entry.function;
    const int32_t extent = function_size(file, size, segment.p_offset, entry);
    if (extent > 0 ? address - function < (uint64_t)extent : is_described(image, address))
        *start = function;
}

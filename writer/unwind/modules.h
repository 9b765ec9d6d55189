/* The loaded executable and libraries in which code was seen. */
#ifndef WRITER_UNWIND_MODULES_H
#define WRITER_UNWIND_MODULES_H

#include <stdint.h>

struct module {
    uint32_t id;   /* its file's, or 0 */
    uint64_t bias; /* what the loader added to the file's addresses */
    uint64_t start;
    uint64_t end;
    const struct link_map *link_map;
    const uint8_t *frame_index; /* .eh_frame_hdr, or NULL */
    uint64_t last_key;          /* the newest of its entries in the code cache */
};

/* With the definitions' lock held. NULL if the address is in none, as generated code is. */
struct module *module_at(uint64_t address);

/* With that lock too: forgets the modules that are gone, and those that reach into that range. It
 * is never wrong to forget one: it is found again, with the same ids. */
void modules_forget(uint64_t first, uint64_t last, void (*forget_code)(uint64_t last_key));

#endif

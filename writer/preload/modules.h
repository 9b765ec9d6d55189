/* The executable and the libraries in which code was seen. A library that is loaded again is a new
 * module. All but the hook need the definitions' lock. */
#ifndef WRITER_PRELOAD_MODULES_H
#define WRITER_PRELOAD_MODULES_H

#include <stdbool.h>
#include <stdint.h>

struct module {
    uint32_t id;
    bool is_loaded;
    uint64_t bias; /* what the loader added to the file's addresses */
    uint64_t start;
    uint64_t end;
    const void *link_map;
    const uint8_t *frame_index; /* .eh_frame_hdr, or NULL */
    uint32_t build_id_size;
    uint32_t text_size;
    const char *text; /* the build id, then the path */
};

/* NULL if the address is in none, as generated code is. */
const struct module *module_at(uint64_t address);

#endif

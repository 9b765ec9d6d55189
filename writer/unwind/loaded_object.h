/* Which executable or library holds an address. Takes no lock, and is safe in a signal handler. */
#ifndef WRITER_UNWIND_LOADED_OBJECT_H
#define WRITER_UNWIND_LOADED_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct loaded_object {
    const struct link_map *link_map;
    uint64_t start; /* for the executable, perhaps only of the segment with the address */
    uint64_t end;
    const uint8_t *frame_index; /* .eh_frame_hdr, or NULL */
};

/* False if none does. */
bool loaded_object_at(uint64_t address, struct loaded_object *object);

#endif

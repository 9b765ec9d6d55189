#include "analyzer/readers/measureme/strings.h"

enum {
    FIRST_DIRECT_ID = 100000003, /* from here on, an id is this plus an address */
    REFERENCE = 0xFE,            /* followed by the id of a string that goes in its place */
    TERMINATOR = 0xFF,
    MAX_DEPTH = 64,
    MAX_STEPS = 16 << 10, /* bytes and references in a string */
    MAX_TABLE_MIB = 512,
};

/* Keeps what is left of an entry for the next page. */
static void take_entries(struct strings *strings, byte_array *index, size_t start)
{
    const size_t size = strings->id_size;
    for (; start + 2 * size <= index->count; start += 2 * size) {
        const uint64_t address = little_endian(index->items + start + size, size);
        if (address != 0)
            map_add(&strings->addresses, little_endian(index->items + start, size), address);
    }
    index->count -= start;
    memmove(index->items, index->items + start, index->count);
}

bool strings_load(struct strings *strings, const char *path, struct error *error)
{
    *strings = (struct strings){0};
    struct pages pages;
    if (!pages_open(&pages, path, error))
        return false;
    strings->id_size = pages.id_size;
    byte_array index = {0};
    size_t header_size = MEASUREME_HEADER_SIZE;
    size_t total = 0;
    while (total >> 20 < MAX_TABLE_MIB && pages_next(&pages)) {
        if (pages.tag == PAGE_EVENTS)
            continue;
        total += pages.page.count;
        bytes_append(pages.tag == PAGE_STRINGS ? &strings->data : &index, pages.page.items,
                     pages.page.count);
        if (index.count > header_size) {
            take_entries(strings, &index, header_size);
            header_size = 0;
        }
    }
    ARRAY_FREE(&index);
    const bool is_sound = pages_close(&pages, error);
    if (total >> 20 >= MAX_TABLE_MIB)
        return error_set(error, "%s: its strings take more than %d MiB; record fewer arguments",
                         path, MAX_TABLE_MIB);
    if (strings_metadata(strings).size > 0)
        return true;
    return is_sound &&
           error_set(error, "%s: rustc ended before it wrote the names of its events", path);
}

static uint64_t address_of(const struct strings *strings, uint64_t id)
{
    if (id >= FIRST_DIRECT_ID)
        return id - FIRST_DIRECT_ID;
    const uint64_t address = map_get(&strings->addresses, id);
    return address != 0 ? address : UINT64_MAX;
}

void strings_get(const struct strings *strings, uint64_t id, byte_array *text)
{
    const struct slice data = bytes_slice(&strings->data);
    uint64_t places[MAX_DEPTH];
    places[0] = address_of(strings, id);
    text->count = 0;
    for (size_t depth = 1, step = 0; depth > 0 && step < MAX_STEPS; step++) {
        uint64_t *place = &places[depth - 1];
        const unsigned char byte =
            *place < data.size ? (unsigned char)data.bytes[(*place)++] : TERMINATOR;
        if (byte < REFERENCE) {
            ARRAY_PUSH(text, (char)byte);
        } else if (byte == TERMINATOR || depth == MAX_DEPTH ||
                   data.size - *place < strings->id_size) {
            depth--;
        } else {
            places[depth++] =
                address_of(strings, little_endian(data.bytes + *place, strings->id_size));
            *place += strings->id_size;
        }
    }
}

/* It is always the first string, and its entry may be in a page that was never written. */
struct slice strings_metadata(const struct strings *strings)
{
    if (strings->data.count <= MEASUREME_HEADER_SIZE)
        return SLICE("");
    const struct slice rest = slice_from(bytes_slice(&strings->data), MEASUREME_HEADER_SIZE);
    const char *end = memchr(rest.bytes, TERMINATOR, rest.size);
    return (struct slice){rest.bytes, end != NULL ? (size_t)(end - rest.bytes) : 0};
}

void strings_free(struct strings *strings)
{
    ARRAY_FREE(&strings->data);
    map_free(&strings->addresses);
}

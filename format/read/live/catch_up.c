#include "format/read/live/catch_up.h"

#include "format/read/ring/image.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* The writer may go on to its next file between our scans of two, and so leave a hole. */
enum {
    SCAN_ATTEMPTS = 3
};

/* Returns the number of the chunk that comes next. */
static uint64_t forget_ring(struct catalog *catalog)
{
    chunk_list *chunks = &catalog->chunks;
    uint64_t next = 0;
    size_t kept = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        const struct chunk_place *chunk = &chunks->items[i];
        if (chunk->file == &catalog->recovered)
            continue;
        next = chunk->added_at == 0 ? chunk->header.sequence + 1 : next;
        chunks->items[kept++] = *chunk;
    }
    chunks->count = kept;
    if (catalog->recovered.descriptor >= 0)
        close(catalog->recovered.descriptor);
    catalog->recovered = (struct chunk_file){.descriptor = -1};
    catalog->has_ring = catalog->ring_is_alive = false;
    catalog->totals.ring_path = NULL;
    catalog->totals.recovered_events = 0;
    return next;
}

/* Sorts the chunks from `first` on. */
static bool are_in_a_row(chunk_list *chunks, size_t first, uint64_t id, uint64_t next)
{
    qsort(&chunks->items[first], chunks->count - first, sizeof chunks->items[0],
          chunks_by_sequence);
    for (size_t i = first; i < chunks->count; i++) {
        const struct chunk_header *header = &chunks->items[i].header;
        if (header->recording_id != id || header->sequence != next++)
            return false;
    }
    return true;
}

static void sum_up(struct catalog *catalog, uint16_t window, struct catch_up *news)
{
    for (size_t i = news->first_chunk; i < catalog->chunks.count; i++) {
        struct chunk_place *chunk = &catalog->chunks.items[i];
        const struct chunk_header *header = &chunk->header;
        chunk->window = window;
        if (chunk->file != &catalog->recovered)
            news->bytes += CHUNK_FRAME_PREFIX + header->frame_size + header->payload_size;
        /* What a ring holds beside its words takes one position, and may be of long ago. */
        else if (header->type == CHUNK_EVENTS && header->ring_end - header->ring_begin > 1)
            news->first_undrained =
                MIN(news->first_undrained, (int64_t)(header->first_tick * TICK_NS));
    }
}

bool catalog_catch_up(struct catalog *catalog, struct catch_up *news, struct error *error)
{
    chunk_list *chunks = &catalog->chunks;
    const uint64_t id = chunks->items[0].header.recording_id;
    const uint16_t window = chunks->items[chunks->count - 1].window;
    const uint64_t next = forget_ring(catalog);
    *news = (struct catch_up){.first_chunk = chunks->count, .first_undrained = INT64_MAX};

    struct ring_image ring = {0};
    bool has_ring = false;
    bool is_sound = catalog_read_ring(catalog, &ring, &has_ring, error) &&
                    (!has_ring || ring.header->recording_id == id);
    bool continues = false;
    for (int attempt = 0; is_sound && !continues && attempt < SCAN_ATTEMPTS; attempt++) {
        is_sound = catalog_scan_again(catalog, has_ring ? &ring : NULL, error);
        continues = is_sound && are_in_a_row(chunks, news->first_chunk, id, next);
    }
    continues = continues && (!has_ring || catalog_join_ring(catalog, &ring, NULL, error));
    ring_image_release(&ring);
    sum_up(catalog, window, news);
    catalog_count(catalog);
    /* With neither a ring file nor a last word, its files were removed. */
    return continues && chunks->count > news->first_chunk;
}

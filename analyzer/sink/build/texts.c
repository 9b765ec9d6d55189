#include "analyzer/sink/build/texts.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    NEWEST_BYTES = 256 << 10
};

static void file_newest(struct filed_texts *texts)
{
    struct error unused;
    if (!texts->has_file) {
        texts->descriptor = scratch_open(&unused);
        texts->has_file = texts->descriptor >= 0;
    }
    const size_t size = texts->newest.count;
    texts->stays_in_memory =
        !texts->has_file || write(texts->descriptor, texts->newest.items, size) != (ssize_t)size;
    if (texts->stays_in_memory)
        return;
    texts->file_size += size;
    texts->newest.count = 0;
}

uint32_t filed_texts_add(struct filed_texts *texts, const char *text, size_t size)
{
    const XXH128_hash_t hash = XXH3_128bits(text, size);
    /* Texts with one key take consecutive ones. */
    uint64_t key = hash.low64;
    for (uint64_t id; (id = map_get(&texts->ids_by_hash, key)) != 0; key++)
        if (texts->list.items[id - 1].check == hash.high64)
            return (uint32_t)id;
    if (texts->newest.count >= NEWEST_BYTES && !texts->stays_in_memory)
        file_newest(texts);
    ARRAY_RESERVE(&texts->newest, texts->newest.count + size + 1);
    memcpy(texts->newest.items + texts->newest.count, text, size);
    texts->newest.count += size;
    ARRAY_PUSH(&texts->list,
               (struct filed_text){hash.high64, texts->file_size + texts->newest.count});
    map_add(&texts->ids_by_hash, key, texts->list.count);
    return (uint32_t)texts->list.count;
}

char *filed_texts_read(const struct filed_texts *texts, uint32_t id)
{
    const uint64_t start = id > 1 ? texts->list.items[id - 2].end : 0;
    const size_t size = (size_t)(texts->list.items[id - 1].end - start);
    if (start >= texts->file_size)
        return memory_copy_text(texts->newest.items + (start - texts->file_size), size);
    char *text = memory_zeroed(size + 1, 1);
    errno = EIO; /* of a short read */
    if (pread(texts->descriptor, text, size, (off_t)start) == (ssize_t)size)
        return text;
    free(text);
    return NULL;
}

void filed_texts_free(struct filed_texts *texts)
{
    if (texts->has_file)
        close(texts->descriptor);
    ARRAY_FREE(&texts->list);
    ARRAY_FREE(&texts->newest);
    map_free(&texts->ids_by_hash);
    *texts = (struct filed_texts){0};
}

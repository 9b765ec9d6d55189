#include "format/read/copies.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A snapshot's first chunks, and those from a ring file, bear numbers that the recording has given
 * to others. */
static void mark_additions(struct catalog *catalog)
{
    const chunk_list *chunks = &catalog->chunks;
    const struct chunk_place *first = &chunks->items[0];
    const struct chunk_place *last = &chunks->items[chunks->count - 1];
    const bool is_snapshot =
        last->header.type == CHUNK_FACTS && last->offset == 0 && last->header.lane == SNAPSHOT_MARK;
    size_t first_real = 0;
    while (first_real + 1 < chunks->count && chunk_is_preamble(&chunks->items[first_real]))
        first_real++;
    for (size_t i = 0; i < first_real; i++)
        chunks->items[i].added_at = chunks->items[first_real].header.sequence;
    uint64_t replaces = 0;
    for (size_t i = first_real + 1; i < chunks->count; i++) {
        struct chunk_place *chunk = &chunks->items[i];
        if (replaces == 0 &&
            (chunk->file == &catalog->recovered || (is_snapshot && chunk->offset < first->offset)))
            replaces = chunk->header.sequence;
        chunk->added_at = replaces;
    }
    chunks->items[0].begins_copy = true;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Additions come just before the chunk that took their place. */
static int by_place(const void *left, const void *right)
{
    const struct chunk_place *a = left;
    const struct chunk_place *b = right;
    int order = compare(chunk_number(a), chunk_number(b));
    if (order == 0)
        order = compare(a->added_at == 0, b->added_at == 0);
    if (order == 0)
        order = compare(chunk_is_preamble(a), chunk_is_preamble(b));
    if (order == 0 && chunk_is_preamble(a))
        order = compare((uintptr_t)a->file, (uintptr_t)b->file);
    return order != 0 ? order : compare(a->header.sequence, b->header.sequence);
}

/* Where the recording goes on, it has the events of an addition too. Its facts do no harm. */
static bool is_outdated(const chunk_list *chunks, size_t index)
{
    const struct chunk_place *chunk = &chunks->items[index];
    if (chunk->added_at == 0 || chunk->header.type == CHUNK_FACTS)
        return false;
    while (index < chunks->count && chunks->items[index].added_at == chunk->added_at)
        index++;
    return index < chunks->count && chunk_number(&chunks->items[index]) == chunk->added_at;
}

/* A preamble stands for what came before, so it is of use only after a hole. */
static bool is_needless(const struct chunk_place *chunk, const struct chunk_place *before)
{
    if (!chunk_is_preamble(chunk))
        return false;
    if (chunk_is_preamble(before))
        return before->file != chunk->file;
    return chunk_number(before) + (before->added_at == 0) == chunk->added_at;
}

static void keep_each_once(chunk_list *chunks)
{
    qsort(chunks->items, chunks->count, sizeof chunks->items[0], by_place);
    size_t kept = 1;
    for (size_t i = 1; i < chunks->count; i++) {
        const struct chunk_place *before = &chunks->items[kept - 1];
        if (by_place(&chunks->items[i], before) != 0 && !is_outdated(chunks, i) &&
            !is_needless(&chunks->items[i], before))
            chunks->items[kept++] = chunks->items[i];
    }
    chunks->count = kept;
}

static bool take_chunks(struct catalog *catalog, struct catalog *copy)
{
    chunk_list *chunks = &catalog->chunks;
    mark_additions(copy);
    if (!LIST_RESERVE(*chunks, chunks->count + copy->chunks.count))
        return false;
    memcpy(&chunks->items[chunks->count], copy->chunks.items,
           copy->chunks.count * sizeof chunks->items[0]);
    chunks->count += copy->chunks.count;
    problems_add_all(&catalog->problems, &copy->problems, basename(copy->trace_path));
    catalog->ring_is_alive |= copy->ring_is_alive;
    catalog->totals.bytes += copy->totals.bytes;
    chunk_tools_release(&copy->tools);
    copy->tools = (struct chunk_tools){0};
    return true;
}

bool copies_join(struct copies *copies, struct catalog *catalog, const char *const *paths,
                 size_t count, struct error *error)
{
    if (count == 0)
        return true;
    copies->catalogs = calloc(count, sizeof *copies->catalogs);
    if (copies->catalogs == NULL)
        return error_set(error, "%s: %s", catalog->trace_path, strerror(errno));
    mark_additions(catalog);
    for (size_t i = 0; i < count; i++) {
        struct catalog *copy = &copies->catalogs[copies->count++];
        if (!catalog_open(copy, paths[i], NULL, error))
            return false;
        if (copy->chunks.items[0].header.recording_id !=
            catalog->chunks.items[0].header.recording_id)
            return error_set(error, "%s: not of the same recording as %s", paths[i],
                             catalog->trace_path);
        if (!take_chunks(catalog, copy))
            return error_set(error, "%s: %s", paths[i], strerror(ENOMEM));
    }
    keep_each_once(&catalog->chunks);
    catalog_count(catalog);
    return true;
}

void copies_release(struct copies *copies)
{
    for (size_t i = 0; i < copies->count; i++)
        catalog_release(&copies->catalogs[i]);
    free(copies->catalogs);
}

#include "analyzer/import/packed/repeats.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/stream.h"
#include "analyzer/import/fingerprint.h"
#include "analyzer/import/packed/packing.h"

#include <string.h>

struct originals {
    struct intern_table keys;
    ARRAY(const char *) names; /* by key */
};

static bool may_repeat(const struct source *source)
{
    const enum file_origin origin = source->file->origin;
    return source->probe.identity == 0 &&
           (origin == ORIGIN_FOUND_ARCHIVE || origin == ORIGIN_INNER_ARCHIVE);
}

/* The name of the first source that was like this one. A log is a source for each of its formats.
 */
static const char *first_like(struct originals *originals, const struct source *source,
                              const struct load_options *options)
{
    const uint64_t key[] = {file_checksum(source->file->path, source->probe.bytes, options),
                            source->probe.bytes, (uintptr_t)source->format};
    const uint32_t id = intern(&originals->keys, (const char *)key, sizeof key);
    if (id > originals->names.count)
        ARRAY_PUSH(&originals->names, source->file->name);
    return originals->names.items[id - 1];
}

/* False if either cannot be read, which its reader will then report. */
static bool decompress_alike(const char *path, const char *other_path,
                             const struct load_options *options)
{
    struct error ignored;
    struct stream *one = stream_open(path, &ignored);
    if (one == NULL)
        return false;
    struct stream *other = stream_open(other_path, &ignored);
    bool are_alike = other != NULL;
    char blocks[2][1 << 15];
    for (size_t size = 1; are_alike && size > 0;) {
        size = stream_read(one, blocks[0], sizeof blocks[0]);
        are_alike = stream_read(other, blocks[1], sizeof blocks[1]) == size &&
                    memcmp(blocks[0], blocks[1], size) == 0 && !load_is_cancelled(options);
    }
    are_alike &= other != NULL && stream_close(other, &ignored);
    return stream_close(one, &ignored) && are_alike;
}

struct stems {
    struct intern_table keys;
    ARRAY(const struct input_file *) files; /* the first of each key */
};

/* zstd, and `gzip -k`, keep the file that they compress. Such a copy is not unpacked, so it has no
 * size to go by. Returns the name of the original, which sorts first, or else the source's own. */
static const char *original_beside(struct stems *stems, const struct source *source,
                                   const struct load_options *options)
{
    const struct input_file *file = source->file;
    if (source->probe.identity != 0)
        return file->name;
    const char *suffix = packing_suffix(file->name);
    const size_t size = suffix != NULL ? (size_t)(suffix - file->name) : strlen(file->name);
    char *key = memory_format("%s %.*s", source->format->name, (int)size, file->name);
    const uint32_t id = intern(&stems->keys, key, strlen(key));
    free(key);
    if (id > stems->files.count)
        ARRAY_PUSH(&stems->files, file);
    const struct input_file *first = stems->files.items[id - 1];
    return first != file && suffix != NULL && !file->named &&
                   decompress_alike(first->path, file->path, options)
               ? first->name
               : file->name;
}

void leave_out_packed_repeats(struct plan *plan, const struct load_options *options)
{
    struct map sizes = {0}; /* plus one; so that few other files are read for this */
    for (size_t index = 0; index < plan->sources.count; index++)
        if (may_repeat(&plan->sources.items[index]))
            map_add(&sizes, plan->sources.items[index].probe.bytes + 1, 1);
    struct originals originals = {0};
    ARRAY_RESERVE(&originals.names, 1);
    for (size_t index = 0; index < plan->sources.count; index++) {
        const struct source *source = &plan->sources.items[index];
        if (!may_repeat(source) && map_get(&sizes, source->probe.bytes + 1) != 0)
            first_like(&originals, source, options);
    }
    struct stems stems = {0};
    ARRAY_RESERVE(&stems.files, 1);
    size_t kept = 0;
    for (size_t index = 0; index < plan->sources.count; index++) {
        const struct source source = plan->sources.items[index];
        const char *name = source.file->name;
        const char *first = may_repeat(&source) ? first_like(&originals, &source, options) : name;
        if (first == name)
            first = original_beside(&stems, &source, options);
        if (first == name)
            plan->sources.items[kept++] = source;
        else
            ARRAY_PUSH(&plan->duplicates,
                       memory_format("%s: the same profile as %s; read once", name, first));
    }
    plan->sources.count = kept;
    ARRAY_FREE(&stems.files);
    intern_free(&stems.keys);
    ARRAY_FREE(&originals.names);
    intern_free(&originals.keys);
    map_free(&sizes);
}

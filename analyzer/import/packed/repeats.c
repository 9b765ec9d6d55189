#include "analyzer/import/packed/repeats.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/import/fingerprint.h"

struct originals {
    struct intern_table keys;
    ARRAY(const char *) names; /* by key */
};

static bool may_repeat(const struct source *source)
{
    return source->probe.identity == 0 && source->file->origin == ORIGIN_FOUND_ARCHIVE;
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
    size_t kept = 0;
    for (size_t index = 0; index < plan->sources.count; index++) {
        const struct source source = plan->sources.items[index];
        const char *name = source.file->name;
        const char *first = may_repeat(&source) ? first_like(&originals, &source, options) : name;
        if (first == name)
            plan->sources.items[kept++] = source;
        else
            ARRAY_PUSH(&plan->duplicates,
                       memory_format("%s: the same profile as %s; read once", name, first));
    }
    plan->sources.count = kept;
    ARRAY_FREE(&originals.names);
    intern_free(&originals.keys);
    map_free(&sizes);
}

/* What the encoder and the decoder both remember of a chunk's allocations, so that most addresses
 * need not be spelled out (spec/trace.md, "Allocations in short"). Lists count from 1. */
#ifndef FORMAT_BLOCK_MODEL_H
#define FORMAT_BLOCK_MODEL_H

#include "format/buffer.h"

enum {
    MODEL_MAX_ENTRIES = 1 << 16,
    MODEL_CLASSES = 65,
    MODEL_UNIT = 16,
};

struct model_site {
    uint64_t size;
    uint64_t stack;
};

struct model_block {
    uint64_t address;
    uint32_t link; /* of an allocation: its class; of a release: the one before it in its class */
};

/* Starts zeroed. After a lack of memory it is `failed`, and its lists are no longer in step. */
struct block_model {
    struct buffer sites;
    struct buffer allocations;
    struct buffer releases;
    struct model_cursors {
        uint32_t newest_of_class[MODEL_CLASSES];
        uint64_t site;
        uint64_t stack;
        uint64_t reused;
        uint64_t released;
        uint64_t next_address;
        uint64_t released_address;
    } last;
};

void model_clear(struct block_model *model);
void model_release(struct block_model *model);

static inline bool model_failed(const struct block_model *model)
{
    return model->sites.failed || model->allocations.failed || model->releases.failed;
}

static inline uint64_t model_count(const struct buffer *list)
{
    _Static_assert(sizeof(struct model_site) == sizeof(struct model_block), "one size for all");
    return list->size / sizeof(struct model_block);
}

/* NULL if there is no such entry. */
static inline const void *model_entry(const struct buffer *list, uint64_t number)
{
    return number - 1 < model_count(list) ? list->bytes + (number - 1) * sizeof(struct model_block)
                                          : NULL;
}

/* Allocators hand out the block of a size that was freed last. The sizes are glibc's. */
static inline uint32_t model_class(uint64_t size)
{
    if (size > (MODEL_CLASSES - 1) * MODEL_UNIT + 8)
        return 0;
    return size <= 8 ? 1 : (uint32_t)(size + 7) / MODEL_UNIT;
}

static inline const struct model_block *model_newest_release(const struct block_model *model,
                                                             uint64_t size)
{
    return model_entry(&model->releases, model->last.newest_of_class[model_class(size)]);
}

void model_add_site(struct block_model *model, struct model_site site);

/* `is_newest_release`: the address is model_newest_release()'s. */
void model_allocate(struct block_model *model, uint64_t address, uint64_t size,
                    bool is_newest_release);

/* `allocation` is its number, or 0 if it is not in the list. */
void model_free(struct block_model *model, uint64_t address, uint64_t allocation);

#endif

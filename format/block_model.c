#include "format/block_model.h"

#include <string.h>

void model_clear(struct block_model *model)
{
    buffer_clear(&model->sites);
    buffer_clear(&model->allocations);
    buffer_clear(&model->releases);
    model->last = (struct model_cursors){0};
}

void model_release(struct block_model *model)
{
    buffer_release(&model->sites);
    buffer_release(&model->allocations);
    buffer_release(&model->releases);
}

static void add_block(struct buffer *list, struct model_block block)
{
    if (buffer_reserve(list, sizeof block)) {
        memcpy(list->bytes + list->size, &block, sizeof block);
        list->size += sizeof block;
    }
}

void model_add_site(struct block_model *model, struct model_site site)
{
    buffer_put(&model->sites, &site, sizeof site);
    model->last.site = model_count(&model->sites);
    model->last.stack = site.stack;
}

void model_allocate(struct block_model *model, uint64_t address, uint64_t size,
                    bool is_newest_release)
{
    if (is_newest_release)
        model->last.newest_of_class[model_class(size)] = model_newest_release(model, size)->link;
    else
        model->last.next_address =
            address + (size < 24 ? 32 : (size + 23) / MODEL_UNIT * MODEL_UNIT);
    add_block(&model->allocations, (struct model_block){address, model_class(size)});
}

void model_free(struct block_model *model, uint64_t address, uint64_t allocation)
{
    const struct model_block *block = model_entry(&model->allocations, allocation);
    uint32_t *newest = block != NULL ? &model->last.newest_of_class[block->link] : NULL;
    add_block(&model->releases, (struct model_block){address, newest != NULL ? *newest : 0});
    if (newest != NULL) {
        *newest = (uint32_t)model_count(&model->releases);
        model->last.released = allocation;
    } else {
        model->last.released_address = address;
    }
}

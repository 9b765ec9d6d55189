#include "format/encode/block_encoder.h"

enum {
    NEAR = 8
};

static uint64_t hash(uint64_t value, unsigned bits)
{
    return value * 0x9E3779B97F4A7C15U >> (64 - bits);
}

static bool has_address(const struct model_block *block, uint64_t address)
{
    return block != NULL && block->address == address;
}

static bool is_full(const struct buffer *list)
{
    return model_count(list) + 1 >= MODEL_MAX_ENTRIES;
}

/* The address must be a whole number of units from the base. */
static void put_units(struct buffer *column, uint64_t address, uint64_t base)
{
    buffer_put_difference(column, (uint64_t)((int64_t)(address - base) / MODEL_UNIT), 0);
}

static void put_site(struct block_encoder *encoder, struct buffer *parts, struct model_site site)
{
    struct block_model *model = &encoder->model;
    uint16_t *hint = &encoder->site_hints[hash(site.size << 24 ^ site.stack, BLOCK_HINT_BITS)];
    const struct model_site *known = model_entry(&model->sites, *hint);
    if (known != NULL && known->size == site.size && known->stack == site.stack) {
        /* 0 is for a new site, so the differences from 0 upwards move up by one. */
        buffer_put_difference(&parts[PART_SITES], *hint + (uint64_t)(*hint >= model->last.site),
                              model->last.site);
        model->last.site = *hint;
        return;
    }
    buffer_put_byte(&parts[PART_SITES], 0);
    buffer_put_varint(&parts[PART_SIZES], site.size);
    buffer_put_difference(&parts[PART_STACKS], site.stack, model->last.stack);
    model_add_site(model, site);
    *hint = (uint16_t)model->last.site;
}

enum op block_encode_alloc(struct block_encoder *encoder, struct buffer parts[PART_COUNT],
                           uint64_t address, struct model_site site)
{
    struct block_model *model = &encoder->model;
    if (address % MODEL_UNIT != 0 || is_full(&model->allocations))
        return OP_ALLOC;
    put_site(encoder, parts, site);
    const uint64_t slot = hash(address, BLOCK_HINT_BITS + 1);
    const uint64_t release = encoder->address_hints[slot].release;
    enum op op = OP_ALLOC_NEWEST;
    if (has_address(model_newest_release(model, site.size), address)) {
        /* The op says it all. */
    } else if (address != model->last.next_address &&
               has_address(model_entry(&model->releases, release), address)) {
        op = OP_ALLOC_REUSED;
        buffer_put_difference(&parts[PART_PLACES], release, model->last.reused);
        model->last.reused = release;
    } else {
        op = OP_ALLOC_FRESH;
        put_units(&parts[PART_PLACES], address, model->last.next_address);
    }
    model_allocate(model, address, site.size, op == OP_ALLOC_NEWEST);
    encoder->address_hints[slot].allocation = (uint16_t)model_count(&model->allocations);
    return op;
}

enum op block_encode_free(struct block_encoder *encoder, struct buffer parts[PART_COUNT],
                          uint64_t address)
{
    struct block_model *model = &encoder->model;
    if (address % MODEL_UNIT != 0 || is_full(&model->releases))
        return OP_FREE;
    const uint64_t slot = hash(address, BLOCK_HINT_BITS + 1);
    const uint64_t number = encoder->address_hints[slot].allocation;
    const uint64_t age = model_count(&model->allocations) - number;
    const uint64_t last = model->last.released;
    enum op op = OP_FREE_OLD;
    if (!has_address(model_entry(&model->allocations, number), address)) {
        put_units(&parts[PART_ADDRESSES], address, model->last.released_address);
    } else if (age < NEAR || age <= 2 * (number > last ? number - last : last - number)) {
        op = OP_FREE_RECENT;
        buffer_put_varint(&parts[PART_RELEASED], age);
    } else {
        op = OP_FREE_NEXT;
        buffer_put_difference(&parts[PART_RELEASED], number, last);
    }
    model_free(model, address, op == OP_FREE_OLD ? 0 : number);
    encoder->address_hints[slot].release = (uint16_t)model_count(&model->releases);
    return op;
}

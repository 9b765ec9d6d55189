#include "format/read/events/block_decoder.h"

static const struct model_site *read_site(struct block_model *model, struct cursor *parts)
{
    const uint64_t step = cursor_difference(&parts[PART_SITES], 0);
    if (step == 0) {
        const uint64_t size = cursor_varint(&parts[PART_SIZES]);
        model_add_site(model, (struct model_site){
                                  size, cursor_difference(&parts[PART_STACKS], model->last.stack)});
    } else {
        model->last.site += step - ((int64_t)step > 0);
    }
    const bool failed =
        parts[PART_SITES].failed || parts[PART_SIZES].failed || parts[PART_STACKS].failed;
    return failed ? NULL : model_entry(&model->sites, model->last.site);
}

static bool read_alloc(struct block_model *model, struct cursor *parts, enum op op,
                       struct trace_event *event)
{
    const struct model_site *site = read_site(model, parts);
    if (site == NULL || model_count(&model->allocations) == MODEL_MAX_ENTRIES)
        return false;
    struct model_block fresh = {0};
    const struct model_block *place = &fresh;
    if (op == OP_ALLOC_NEWEST) {
        place = model_newest_release(model, site->size);
    } else if (op == OP_ALLOC_REUSED) {
        model->last.reused = cursor_difference(&parts[PART_PLACES], model->last.reused);
        place = model_entry(&model->releases, model->last.reused);
    } else {
        fresh.address =
            model->last.next_address + cursor_difference(&parts[PART_PLACES], 0) * MODEL_UNIT;
    }
    if (place == NULL || parts[PART_PLACES].failed)
        return false;
    event->type = TRACE_ALLOC;
    event->address = place->address;
    event->size = site->size;
    event->stack = (uint32_t)site->stack;
    model_allocate(model, event->address, event->size, op == OP_ALLOC_NEWEST);
    return true;
}

static bool read_free(struct block_model *model, struct cursor *parts, enum op op,
                      struct trace_event *event)
{
    uint64_t number = 0;
    struct model_block old = {0};
    if (op == OP_FREE_RECENT)
        number = model_count(&model->allocations) - cursor_varint(&parts[PART_RELEASED]);
    else if (op == OP_FREE_NEXT)
        number = cursor_difference(&parts[PART_RELEASED], model->last.released);
    else
        old.address = model->last.released_address +
                      cursor_difference(&parts[PART_ADDRESSES], 0) * MODEL_UNIT;
    const struct model_block *block =
        op == OP_FREE_OLD ? &old : model_entry(&model->allocations, number);
    if (block == NULL || parts[PART_RELEASED].failed || parts[PART_ADDRESSES].failed ||
        model_count(&model->releases) == MODEL_MAX_ENTRIES)
        return false;
    event->type = TRACE_FREE;
    event->address = block->address;
    model_free(model, event->address, number);
    return true;
}

bool block_decode(struct block_model *model, struct cursor parts[PART_COUNT], enum op op,
                  struct trace_event *event)
{
    const bool sound = op < OP_FREE_RECENT ? read_alloc(model, parts, op, event)
                                           : read_free(model, parts, op, event);
    return sound && !model_failed(model);
}

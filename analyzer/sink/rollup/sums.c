#include "analyzer/sink/rollup/sums.h"

#include <string.h>

enum {
    MAX_KEY_CELLS = 6,
    SUM_CELLS = 9
};

/* Only once the last input to add here has ended. */
static bool has_allocations(const struct cost_sums *sums, const ended_inputs *inputs)
{
    return sums->calls > 0 && (sums->has_allocations || inputs->items[sums->last_input]);
}

void sums_change_input(struct cost_sums *sums, const ended_inputs *inputs)
{
    sums->has_allocations = has_allocations(sums, inputs);
    sums->last_input = (uint32_t)inputs->count;
}

void sums_add_allocations(struct cost_sums *sums, const struct span_cost *cost, bool outermost)
{
    sums->gives_bytes |= cost->gives_bytes;
    saturating_add(&sums->self_alloc_bytes, cost->self_alloc_bytes);
    saturating_add(&sums->self_alloc_count, cost->self_alloc_count);
    if (outermost) {
        saturating_add(&sums->alloc_bytes, cost->alloc_bytes);
        saturating_add(&sums->alloc_count, cost->alloc_count);
    }
}

void sums_merge(struct cost_sums *sums, const ended_inputs *inputs, const struct cost_sums *part,
                bool outermost)
{
    sums->has_allocations = has_allocations(sums, inputs) || has_allocations(part, inputs);
    sums->last_input = part->last_input;
    sums->calls += part->calls;
    if (part->inverted_min_dur > sums->inverted_min_dur)
        sums->inverted_min_dur = part->inverted_min_dur;
    if (part->max_dur > sums->max_dur)
        sums->max_dur = part->max_dur;
    saturating_add(&sums->self_dur, part->self_dur);
    saturating_add(&sums->dur, outermost ? part->dur : 0);
    const struct span_cost allocations = {.gives_bytes = part->gives_bytes,
                                          .alloc_bytes = part->alloc_bytes,
                                          .alloc_count = part->alloc_count,
                                          .self_alloc_bytes = part->self_alloc_bytes,
                                          .self_alloc_count = part->self_alloc_count};
    sums_add_allocations(sums, &allocations, outermost);
}

void sums_write(const struct cost_sums *sums, const ended_inputs *inputs, struct store *store,
                const char *table, const struct cell *key, size_t key_count)
{
    const bool has_times = sums->inverted_min_dur != 0;
    const bool has_counts = has_allocations(sums, inputs);
    const struct cell values[SUM_CELLS] = {
        cell_integer(sums->calls),
        cell_if(has_times, sums->dur),
        cell_if(has_times, sums->self_dur),
        cell_if(has_times, saturate(~sums->inverted_min_dur)),
        cell_if(has_times, sums->max_dur),
        cell_if(has_counts || sums->gives_bytes, sums->alloc_bytes),
        cell_if(has_counts, sums->alloc_count),
        cell_if(has_counts || sums->gives_bytes, sums->self_alloc_bytes),
        cell_if(has_counts, sums->self_alloc_count),
    };
    struct cell cells[MAX_KEY_CELLS + SUM_CELLS];
    memcpy(cells, key, key_count * sizeof *key);
    memcpy(cells + key_count, values, sizeof values);
    store_insert(store, table, cells, key_count + SUM_CELLS);
}

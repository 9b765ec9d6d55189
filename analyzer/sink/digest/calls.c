#include "analyzer/sink/digest/calls.h"

#include "analyzer/base/memory.h"

struct links {
    uint32_t first_callee, next_sibling;
};

/* By stack: whether none of its callers has its frame. */
static bool *find_outermost(const struct digest_source *source)
{
    const struct digest_stack *stacks = source->stacks.items;
    bool *is_outermost = memory_zeroed(source->stacks.count, sizeof *is_outermost);
    struct links *links = memory_zeroed(source->stacks.count, sizeof *links);
    uint32_t *open_counts = memory_zeroed(source->frames.count, sizeof *open_counts);
    for (uint32_t stack = (uint32_t)source->stacks.count - 1; stack > 0; stack--) {
        links[stack].next_sibling = links[stacks[stack].caller].first_callee;
        links[stacks[stack].caller].first_callee = stack;
    }
    for (uint32_t at = links[0].first_callee; at != 0;) {
        is_outermost[at] = open_counts[stacks[at].frame]++ == 0;
        uint32_t next = links[at].first_callee;
        for (; next == 0 && at != 0; at = stacks[at].caller) {
            open_counts[stacks[at].frame]--;
            next = links[at].next_sibling;
        }
        at = next;
    }
    free(open_counts);
    free(links);
    return is_outermost;
}

/* The source has its frames last first. */
static size_t row_of(const struct digest_source *source, size_t frame)
{
    return source->frames.count - 1 - frame;
}

struct columns digest_calls(const struct digest_source *source)
{
    struct columns columns =
        columns_create(source->frames.count - 1, CALL_FIGURES + source->figure_count);
    bool *is_outermost = find_outermost(source);
    int64_t *totals = memory_zeroed(source->stacks.count, sizeof *totals);
    int64_t *values = memory_zeroed(source->frames.count, sizeof *values);
    for (size_t frame = 1; frame < source->frames.count; frame++)
        values[row_of(source, frame)] = source->frames.items[frame].id;
    columns_put(&columns, CALL_FRAME, values);
    for (size_t column = CALL_ESTIMATED; column < columns.count; column++) {
        memset(values, 0, source->frames.count * sizeof *values);
        bool has_any = false;
        for (size_t index = 0; index < source->shares.count; index++) {
            const struct digest_share *share = &source->shares.items[index];
            const int64_t part = column == CALL_ESTIMATED
                                     ? share->estimated
                                     : digest_known(source, index, column - CALL_FIGURES);
            if (part != 0)
                totals[share->stack] = digest_add(totals[share->stack], part);
            has_any |= part != 0;
        }
        for (size_t at = has_any ? source->stacks.count - 1 : 0; at > 0; at--) {
            if (totals[at] == 0)
                continue;
            const struct digest_stack *stack = &source->stacks.items[at];
            int64_t *sum = &values[row_of(source, stack->frame)];
            if (is_outermost[at])
                *sum = digest_add(*sum, totals[at]);
            totals[stack->caller] = digest_add(totals[stack->caller], totals[at]);
            totals[at] = 0;
        }
        columns_put(&columns, column, values);
    }
    free(values);
    free(totals);
    free(is_outermost);
    return columns;
}

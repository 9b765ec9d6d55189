#include "analyzer/sink/build/chain.h"

#include "analyzer/base/memory.h"

static int compare_ends(const void *left, const void *right)
{
    const struct chain_job *a = left;
    const struct chain_job *b = right;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* How many of the first `count` had ended by then. */
static size_t count_ended(const struct chain_job *jobs, size_t count, int64_t ts)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (jobs[middle].end <= ts)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

void chain_take_backward(chain_jobs *jobs, chain_jobs *backward)
{
    jobs->count = backward->count;
    for (size_t index = 0; index < backward->count; index++)
        jobs->items[index] = backward->items[backward->count - 1 - index];
    ARRAY_FREE(backward);
}

void chain_infer(chain_jobs *jobs)
{
    if (jobs->count == 0)
        return;
    struct chain_job *items = jobs->items;
    qsort(items, jobs->count, sizeof *items, compare_ends);
    /* By the number of jobs to choose from. A chain's jobs do not overlap, so its sum is no more
     * than its last end. */
    int64_t *longest = memory_zeroed(jobs->count + 1, sizeof *longest);
    for (size_t index = 0; index < jobs->count; index++) {
        const int64_t with = longest[count_ended(items, index, items[index].start)] +
                             (items[index].end - items[index].start);
        longest[index + 1] = with > longest[index] ? with : longest[index];
    }
    chain_jobs backward = {0};
    for (size_t count = jobs->count; count > 0;) {
        count--;
        if (longest[count + 1] == longest[count])
            continue;
        ARRAY_PUSH(&backward, items[count]);
        count = count_ended(items, count, items[count].start);
    }
    chain_take_backward(jobs, &backward);
    free(longest);
}

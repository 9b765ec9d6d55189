#include "analyzer/sink/time/wait_sums.h"

#include "analyzer/sink/state.h"

struct wait_sum {
    struct wait_place place;
    int64_t dur;
    int64_t count;
    int64_t max_dur;
};

void wait_sums_add(struct wait_sums *waits, struct wait_place place, int64_t dur)
{
    const uint32_t id = intern(&waits->places, (const char *)&place, sizeof place);
    if (id > waits->sums.count)
        ARRAY_PUSH(&waits->sums, (struct wait_sum){.place = place});
    struct wait_sum *sum = &waits->sums.items[id - 1];
    saturating_add(&sum->dur, dur);
    sum->count++;
    if (dur > sum->max_dur)
        sum->max_dur = dur;
}

void wait_sums_finish(struct wait_sums *waits, struct sink *sink)
{
    for (size_t index = 0; index < waits->sums.count; index++) {
        const struct wait_sum *sum = &waits->sums.items[index];
        STORE_INSERT(sink->store, "_stack_wait",
                     cell_id(code_keep_stack(&sink->code, sum->place.stack)),
                     cell_id(sum->place.upid), cell_id(sum->place.path), cell_id(sum->place.reason),
                     cell_integer(sum->dur), cell_integer(sum->count), cell_integer(sum->max_dur));
    }
    intern_free(&waits->places);
    ARRAY_FREE(&waits->sums);
}

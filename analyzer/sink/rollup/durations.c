#include "analyzer/sink/rollup/durations.h"

#include "analyzer/base/memory.h"

#include <string.h>

enum {
    OCTAVE = 1 << BUCKET_BITS
};

static void cover(struct durations *durations, uint32_t bucket)
{
    const uint32_t octave = bucket / OCTAVE * OCTAVE;
    const uint32_t old_first = durations->bucket_count > 0 ? durations->first_bucket : octave;
    const uint32_t old_end = old_first + durations->bucket_count;
    const uint32_t first = octave < old_first ? octave : old_first;
    const uint32_t end = octave + OCTAVE > old_end ? octave + OCTAVE : old_end;
    int64_t *calls = memory_zeroed(end - first, sizeof *calls);
    if (durations->calls != NULL)
        memcpy(calls + (old_first - first), durations->calls,
               durations->bucket_count * sizeof *calls);
    free(durations->calls);
    durations->calls = calls;
    durations->first_bucket = first;
    durations->bucket_count = end - first;
}

static void count(struct durations *durations, int64_t dur)
{
    const uint32_t bucket = duration_bucket(dur);
    if (bucket - durations->first_bucket >= durations->bucket_count)
        cover(durations, bucket);
    durations->calls[bucket - durations->first_bucket]++;
}

void durations_add_unusual(struct durations *durations, struct timed_span span)
{
    if (durations->slowest.count == SLOWEST_KEPT) {
        const struct timed_span least = *ARRAY_LAST(&durations->slowest);
        const bool is_kept = span_outranks(span, least);
        count(durations, is_kept ? least.dur : span.dur);
        if (!is_kept)
            return;
        durations->slowest.count--;
    }
    ARRAY_PUSH(&durations->slowest, span);
    struct timed_span *items = durations->slowest.items;
    for (size_t at = durations->slowest.count - 1; at > 0 && span_outranks(span, items[at - 1]);
         at--) {
        items[at] = items[at - 1];
        items[at - 1] = span;
    }
}

static void write_bucket(struct store *store, uint32_t name, uint32_t bucket, int64_t calls,
                         int64_t percent)
{
    const uint32_t shift = bucket < OCTAVE ? 0 : bucket / OCTAVE - 1;
    const int64_t least = (int64_t)(bucket - shift * OCTAVE) << shift;
    STORE_INSERT(store, "_duration", cell_id(name), cell_integer(least),
                 cell_integer(least + ((INT64_C(1) << shift) - 1)), cell_integer(calls),
                 cell_integer(percent));
}

void durations_finish(struct durations *durations, struct store *store, uint32_t name)
{
    for (size_t at = 0; at < durations->slowest.count; at++) {
        const struct timed_span *span = &durations->slowest.items[at];
        count(durations, span->dur);
        if (span->id != 0)
            STORE_INSERT(store, "_slowest", cell_id(name), cell_id(span->id),
                         cell_integer(span->dur));
    }
    int64_t all = 0;
    for (uint32_t index = 0; index < durations->bucket_count; index++)
        all += durations->calls[index];
    int64_t reached = 0;
    for (uint32_t index = 0; reached < all; index++) {
        const int64_t calls = durations->calls[index];
        reached += calls;
        if (calls > 0)
            write_bucket(store, name, durations->first_bucket + index, calls, reached * 100 / all);
    }
    ARRAY_FREE(&durations->slowest);
    free(durations->calls);
}

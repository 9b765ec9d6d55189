#include "format/read/facts/snapshots.h"

#include <stdlib.h>
#include <string.h>

static void take_skipped(struct snapshot_facts *facts, const struct record *record)
{
    for (unsigned i = 0; i < SKIPPED_ERROR; i++) {
        if (record_value(record, i, 0) > facts->skipped[i])
            facts->skipped[i] = record->values[i];
    }
    if (record_value(record, SKIPPED_ERROR, 0) > 0)
        facts->skipped[SKIPPED_ERROR] = record->values[SKIPPED_ERROR];
}

bool snapshot_facts_take(struct snapshot_facts *facts, struct texts *texts,
                         const struct record *record)
{
    if (record->kind == RECORD_SKIPPED) {
        take_skipped(facts, record);
        return true;
    }
    const uint64_t split = (uint64_t)record_value(record, SNAPSHOT_SUBJECT_SIZE, -1);
    if (split > record->text_size)
        return true;
    struct trace_snapshot snapshot = {
        .subject = texts_get(texts, texts_number(texts, record->text, split)),
        .file =
            texts_get(texts, texts_number(texts, record->text + split, record->text_size - split))};
    memcpy(snapshot.values, record->values, sizeof snapshot.values);
    return LIST_ADD(facts->snapshots, snapshot);
}

static bool is_early(const struct trace_snapshot *snapshot)
{
    return (snapshot->values[SNAPSHOT_FLAGS] & SNAPSHOT_IS_EARLY) != 0;
}

static int by_number_then_finality(const void *left, const void *right)
{
    const int64_t a = ((const struct trace_snapshot *)left)->values[SNAPSHOT_NUMBER];
    const int64_t b = ((const struct trace_snapshot *)right)->values[SNAPSHOT_NUMBER];
    return a != b ? (a > b) - (a < b) : is_early(left) - is_early(right);
}

/* Facts are repeated, and a final snapshot takes the place of its early copy. */
void snapshot_facts_publish(struct snapshot_facts *facts, struct trace_process *process)
{
    struct trace_snapshot *items = facts->snapshots.items;
    size_t kept = 0;
    if (facts->snapshots.count > 0)
        qsort(items, facts->snapshots.count, sizeof *items, by_number_then_finality);
    for (size_t i = 0; i < facts->snapshots.count; i++) {
        const int64_t *values = items[i].values;
        if (kept == 0 || values[SNAPSHOT_NUMBER] != items[kept - 1].values[SNAPSHOT_NUMBER])
            items[kept++] = items[i];
        else
            items[kept - 1].values[SNAPSHOT_FLAGS] |= values[SNAPSHOT_FLAGS] & SNAPSHOT_IS_THIS;
    }
    process->snapshots = items;
    process->snapshot_count = kept;
    memcpy(process->skipped, facts->skipped, sizeof process->skipped);
}

#include "writer/drain/triggers/journal.h"

#include "writer/core/common/clock.h"

#include <string.h>

void journal_clear(struct journal *journal)
{
    memset(journal, 0, offsetof(struct journal, entries));
}

struct journal_entry journal_entry_of(const struct incident *incident, const char *subject,
                                      size_t subject_size)
{
    const size_t size = subject_size < MAX_TRIGGER_NAME ? subject_size : MAX_TRIGGER_NAME;
    struct journal_entry entry = {
        .values = {
            [SNAPSHOT_FLAGS] = incident->is_request ? SNAPSHOT_OF_REQUEST : 0,
            [SNAPSHOT_CAUSE] = incident->cause,
            [SNAPSHOT_TIME] = incident->time,
            [SNAPSHOT_WALL_TIME] =
                clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - incident->time),
            [SNAPSHOT_AMOUNT] = incident->amount,
            [SNAPSHOT_LIMIT] = incident->limit,
            [SNAPSHOT_TID] = incident->tid,
            [SNAPSHOT_REQUEST_ID] = (int64_t)incident->request_id,
            [SNAPSHOT_SUBJECT_SIZE] = (int64_t)size,
        }};
    memcpy(entry.text, subject, size);
    return entry;
}

void journal_entry_file(struct journal_entry *entry, uint32_t number, unsigned flags,
                        const char *name)
{
    entry->values[SNAPSHOT_NUMBER] = number;
    entry->values[SNAPSHOT_FLAGS] = (entry->values[SNAPSHOT_FLAGS] & SNAPSHOT_OF_REQUEST) | flags;
    memcpy(entry->text + entry->values[SNAPSHOT_SUBJECT_SIZE], name, strlen(name) + 1);
}

static void put_entry(struct buffer *facts, const struct journal_entry *entry)
{
    const size_t subject_size = (size_t)entry->values[SNAPSHOT_SUBJECT_SIZE];
    const uint32_t size = (uint32_t)(subject_size + strlen(entry->text + subject_size));
    buffer_put_record(facts, &(struct record){RECORD_SNAPSHOT, SNAPSHOT_VALUE_COUNT, false, size,
                                              entry->values, entry->text});
}

static void put_skips(struct buffer *facts, const struct journal *journal)
{
    static const int64_t none[SKIPPED_VALUE_COUNT];
    if (memcmp(journal->skipped, none, sizeof none) != 0)
        buffer_put_record(facts, &(struct record){.kind = RECORD_SKIPPED,
                                                  .value_count = SKIPPED_VALUE_COUNT,
                                                  .values = journal->skipped});
}

static struct journal_entry *last_entry(struct journal *journal)
{
    return &journal->entries[(journal->count - 1) % JOURNAL_ENTRIES];
}

void journal_add(struct journal *journal, struct output *output, const struct journal_entry *entry)
{
    if (journal->count == 0 ||
        last_entry(journal)->values[SNAPSHOT_NUMBER] != entry->values[SNAPSHOT_NUMBER])
        journal->count++;
    *last_entry(journal) = *entry;
    put_entry(output_begin_facts(output), entry);
    output_end_facts(output);
}

void journal_skip(struct journal *journal, enum skipped_value why, uint64_t count)
{
    journal->skipped[why] += (int64_t)count;
    journal->has_new_skips |= count > 0;
}

void journal_write_skips(struct journal *journal, struct output *output)
{
    if (!journal->has_new_skips)
        return;
    put_skips(output_begin_facts(output), journal);
    journal->has_new_skips = !output_end_facts(output);
}

void journal_repeat(const struct journal *journal, struct output *output)
{
    struct buffer *facts = output_begin_facts(output);
    for (uint64_t i = 0; i < journal->count && i < JOURNAL_ENTRIES; i++)
        put_entry(facts, &journal->entries[i]);
    put_skips(facts, journal);
    output_end_facts(output);
}

void journal_put_own(const struct journal *journal, struct journal_entry entry,
                     struct buffer *facts)
{
    entry.values[SNAPSHOT_FLAGS] |= SNAPSHOT_IS_THIS;
    put_entry(facts, &entry);
    put_skips(facts, journal);
}

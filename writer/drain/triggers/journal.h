/* What a trace is told of its snapshots, and of the incidents that got none. */
#ifndef WRITER_DRAIN_TRIGGERS_JOURNAL_H
#define WRITER_DRAIN_TRIGGERS_JOURNAL_H

#include "writer/core/common/trigger_rules.h"
#include "writer/drain/output.h"
#include "writer/drain/triggers/incident.h"

enum {
    JOURNAL_ENTRIES = 64
};

/* A RECORD_SNAPSHOT. */
struct journal_entry {
    int64_t values[SNAPSHOT_VALUE_COUNT];
    char text[MAX_TRIGGER_NAME + NAME_MAX + 1];
};

struct journal {
    int64_t skipped[SKIPPED_VALUE_COUNT];
    bool has_new_skips;
    uint64_t count;
    struct journal_entry entries[JOURNAL_ENTRIES]; /* the latest */
};

void journal_clear(struct journal *journal);

/* The subject, which is cut to fit, is a span's name or a reason. */
struct journal_entry journal_entry_of(const struct incident *incident, const char *subject,
                                      size_t subject_size);
void journal_entry_file(struct journal_entry *entry, uint32_t number, unsigned flags,
                        const char *name);

/* Keeps it, in place of an earlier one with its number, and writes it to the trace. */
void journal_add(struct journal *journal, struct output *output, const struct journal_entry *entry);

void journal_skip(struct journal *journal, enum skipped_value why, uint64_t count);
void journal_write_skips(struct journal *journal, struct output *output);

/* For a file that has just been begun. */
void journal_repeat(const struct journal *journal, struct output *output);

/* What a snapshot says of itself. */
void journal_put_own(const struct journal *journal, struct journal_entry entry,
                     struct buffer *facts);

#endif

/* When a drain saves a snapshot by itself, and within what limits: the text of PASSTRACE_TRIGGER.
 */
#ifndef WRITER_CORE_COMMON_TRIGGER_RULES_H
#define WRITER_CORE_COMMON_TRIGGER_RULES_H

#include "format/record.h"

enum {
    MAX_TRIGGER_TEXT = 512, /* with its terminator */
    MAX_TRIGGER_RULES = 8,
    MAX_TRIGGER_NAME = 128, /* likewise */
};

struct trigger_rule {
    enum snapshot_cause cause; /* CAUSE_SLOW, CAUSE_OPEN or CAUSE_RESIDENT */
    int64_t limit;             /* nanoseconds or bytes */
    bool is_prefix;
    uint32_t name_size;
    char name[MAX_TRIGGER_NAME];
};

struct trigger_rules {
    int64_t before;
    int64_t after;
    int64_t every;   /* the least time from one snapshot's cause to the next's */
    uint64_t budget; /* for all the snapshots in the trace's directory */
    uint32_t count;
    struct trigger_rule items[MAX_TRIGGER_RULES];
};

/* No rule, and the usual limits. */
struct trigger_rules trigger_rules_default(void);

/* Replaces the rules, and those limits that the text gives. It takes any bytes, and reads up to
 * a terminator or MAX_TRIGGER_TEXT of them. Returns NULL, or with nothing changed what is wrong. */
const char *trigger_rules_parse(struct trigger_rules *rules, const char *text);

/* As above, for the verdict alone. */
const char *trigger_rules_fault(const char *text);

/* A bit for each rule with that cause. */
uint8_t trigger_rules_with(const struct trigger_rules *rules, enum snapshot_cause cause);

bool trigger_rule_names(const struct trigger_rule *rule, const char *name, uint32_t size);

#endif

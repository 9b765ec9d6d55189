/* Decides which incidents get a snapshot, and saves those, one at a time and piece by piece. */
#ifndef WRITER_DRAIN_TRIGGERS_TRIGGERS_H
#define WRITER_DRAIN_TRIGGERS_TRIGGERS_H

#include "writer/drain/triggers/cuts.h"
#include "writer/drain/triggers/journal.h"
#include "writer/drain/triggers/watch.h"

/* A drain thread dies with its host. So it saves an early copy before it waits for what follows. */
enum trigger_stage {
    STAGE_IDLE,
    STAGE_EARLY,
    STAGE_FINAL,
};

enum {
    OVER_BUDGET = 1
};

/* Starts zeroed. It serves one recording after another. */
struct triggers {
    struct output *output;
    bool saves_early;
    struct trigger_rules rules;
    struct watch *watch;  /* NULL without a rule on spans */
    unsigned were_broken; /* a bit for each rule on the resident size */
    int64_t next_allowed;
    int64_t first_found; /* the time of the span that this sweep took on; else 0 */

    /* Of the snapshot in hand, or else the last. */
    enum trigger_stage stage;
    uint32_t number;
    int64_t due;
    uint64_t rotations; /* of the trace, at its incident */
    struct cut cut;
    struct journal_entry entry;

    bool is_asked; /* from outside, and its turn has not come */
    char asked_reason[MAX_TRIGGER_NAME];
    int64_t asked_begun; /* how many of those have had their turn */
    int64_t asked_ended;
    int asked_error;               /* of the last to end: 0, -errno, or OVER_BUDGET */
    char asked_file[NAME_MAX + 1]; /* likewise */
    char text[MAX_TRIGGER_TEXT];   /* that set the rules */
    struct cuts cuts;
    struct journal journal;
};

void triggers_open(struct triggers *triggers, struct output *output, const struct drain_job *job);
void triggers_close(struct triggers *triggers);

/* Replaces the rules: see trigger_rules_parse(). NULL, or with nothing changed what is wrong. */
const char *triggers_set(struct triggers *triggers, const char *text);

/* Forgets the requests that are open. */
void triggers_watch_afresh(struct triggers *triggers);

/* Asks for a snapshot beside the trace, which the budget limits but not the rate. The reason is
 * terminated, and may be empty. Returns what `asked_ended` will be once it is saved. */
int64_t triggers_ask(struct triggers *triggers, const char *reason);

/* Before the lanes are written out up to these heads, which were read after the stamp `settled`.
 * `all` is a sweep of every lane. */
void triggers_judge(struct triggers *triggers, const uint64_t *heads, uint64_t settled, bool all);

/* Before each heartbeat is written. */
void triggers_beat(struct triggers *triggers, const int64_t *status);

/* When triggers_begin_snapshot() is next due; INT64_MAX if it is not. */
int64_t triggers_due(const struct triggers *triggers);

/* Once the trace is up to date. `is_last`: the host is about to go, so nothing is waited for. */
void triggers_begin_snapshot(struct triggers *triggers, bool is_last);

/* False if no snapshot is being written. */
bool triggers_save_piece(struct triggers *triggers);

#endif

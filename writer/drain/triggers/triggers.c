#include "writer/drain/triggers/triggers.h"

#include "writer/core/common/clock.h"
#include "writer/drain/triggers/shelf.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    /* A flight recorder that turns over fast must not lose the incident while we wait. */
    MOST_ROTATIONS_AFTER = MAX_TRACE_FILES / 2 - 1,
    /* A resident size that hovers about its limit breaks the rule once. */
    RESIDENT_SLACK_PARTS = 10,
};

static bool is_free(const struct triggers *triggers, int64_t time)
{
    return triggers->stage == STAGE_IDLE && time >= triggers->next_allowed;
}

static void take_on(struct triggers *triggers, const struct incident *incident, const char *subject,
                    size_t subject_size)
{
    const struct trigger_rules *rules = &triggers->rules;
    const bool is_span = incident->cause == CAUSE_SLOW || incident->cause == CAUSE_OPEN;
    const int64_t reach =
        is_span && incident->amount > rules->before ? incident->amount : rules->before;
    cuts_choose(&triggers->cuts, incident->time - reach, &triggers->cut);
    triggers->entry = journal_entry_of(incident, subject, subject_size);
    if (triggers->stage == STAGE_IDLE)
        triggers->number = shelf_next_number(&triggers->output->trace, triggers->number);
    triggers->stage = triggers->saves_early && rules->after > 0 ? STAGE_EARLY : STAGE_FINAL;
    triggers->due = incident->time + rules->after;
    triggers->rotations = triggers->output->trace.rotations;
    triggers->next_allowed = incident->time + rules->every;
}

/* Of those that one sweep finds, the longest gives the reason, unless that would leave the first
 * out of the snapshot. */
static bool outranks(const struct triggers *triggers, const struct incident *incident)
{
    const int64_t apart = incident->time - triggers->first_found;
    return triggers->first_found != 0 &&
           incident->amount > triggers->entry.values[SNAPSHOT_AMOUNT] &&
           apart <= triggers->rules.before && -apart <= triggers->rules.after;
}

static void handle(void *context, const struct incident *incident)
{
    struct triggers *triggers = context;
    if (is_free(triggers, incident->time)) {
        triggers->first_found = incident->amount > 0 ? incident->time : 0;
    } else {
        journal_skip(&triggers->journal, SKIPPED_RATE, 1);
        if (!outranks(triggers, incident))
            return;
    }
    uint32_t size = 0;
    const char *name = log_names_lookup(&triggers->output->names, incident->name, &size);
    take_on(triggers, incident, name != NULL ? name : "", name != NULL ? size : 0);
}

static void stop_watching(struct triggers *triggers)
{
    if (triggers->watch != NULL)
        watch_destroy(triggers->watch);
    triggers->watch = NULL;
}

static void note_failure(struct triggers *triggers, int error)
{
    journal_skip(&triggers->journal, SKIPPED_FAILED, 1);
    triggers->journal.skipped[SKIPPED_ERROR] = -error;
}

void triggers_watch_afresh(struct triggers *triggers)
{
    const struct trigger_rules *rules = &triggers->rules;
    stop_watching(triggers);
    if ((trigger_rules_with(rules, CAUSE_SLOW) | trigger_rules_with(rules, CAUSE_OPEN)) != 0) {
        triggers->watch = watch_create(rules, triggers->output, handle, triggers);
        if (triggers->watch == NULL)
            note_failure(triggers, -ENOMEM);
    }
}

const char *triggers_set(struct triggers *triggers, const char *text)
{
    const char *fault = trigger_rules_parse(&triggers->rules, text);
    if (fault != NULL)
        return fault;
    memcpy(triggers->text, text, strlen(text) + 1);
    triggers->were_broken = 0;
    triggers->next_allowed = 0;
    triggers_watch_afresh(triggers);
    return NULL;
}

void triggers_open(struct triggers *triggers, struct output *output, const struct drain_job *job)
{
    memset(triggers, 0, offsetof(struct triggers, cuts));
    journal_clear(&triggers->journal);
    triggers->output = output;
    triggers->saves_early = job_is_in_host(job);
    triggers->rules = trigger_rules_default();
    triggers_set(triggers, job->settings->triggers);
}

void triggers_close(struct triggers *triggers)
{
    stop_watching(triggers);
    buffer_release(&triggers->cut.live_samples);
    cuts_release(&triggers->cuts);
}

static void serve_outside(struct triggers *triggers)
{
    if (!triggers->is_asked || triggers->stage != STAGE_IDLE)
        return;
    triggers->is_asked = false;
    triggers->asked_begun++;
    take_on(triggers, &(struct incident){.cause = CAUSE_CTL, .time = clock_ns(CLOCK_MONOTONIC)},
            triggers->asked_reason, strlen(triggers->asked_reason));
}

int64_t triggers_ask(struct triggers *triggers, const char *reason)
{
    const int64_t turn = triggers->asked_begun + 1;
    journal_skip(&triggers->journal, SKIPPED_RATE, triggers->is_asked);
    triggers->is_asked = true;
    snprintf(triggers->asked_reason, sizeof triggers->asked_reason, "%.*s", MAX_TRIGGER_NAME - 1,
             reason);
    serve_outside(triggers);
    return turn;
}

static void serve_program(struct triggers *triggers)
{
    struct output *output = triggers->output;
    struct ring_control *control = &output->ring.front->control;
    if (atomic_load(&control->trigger) == 0 && atomic_load(&control->further_triggers) == 0)
        return;
    const uint64_t word = atomic_exchange(&control->trigger, 0);
    journal_skip(&triggers->journal, SKIPPED_RATE, atomic_exchange(&control->further_triggers, 0));
    if (word == 0)
        return;
    log_names_catch_up(&output->names, &output->ring, &output->encoder.storage);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    const int64_t time = trigger_word_time(word);
    handle(triggers, &(struct incident){.cause = CAUSE_PROGRAM,
                                        .time = time < now ? time : now,
                                        .name = trigger_word_name(word)});
}

void triggers_judge(struct triggers *triggers, const uint64_t *heads, uint64_t settled, bool all)
{
    triggers->first_found = 0;
    serve_program(triggers);
    if (triggers->watch == NULL)
        return;
    watch_read(triggers->watch, heads, settled);
    journal_skip(&triggers->journal, SKIPPED_UNWATCHED, watch_take_forgotten(triggers->watch));
    /* What is still so when its turn comes is not skipped, but waits. */
    const int64_t time = watch_time_of(triggers->watch, settled);
    const bool is_paused = triggers->output->tuning.of[TUNING_PAUSED] != 0;
    if (all && !is_paused && is_free(triggers, time) &&
        trigger_rules_with(&triggers->rules, CAUSE_OPEN) != 0)
        watch_find_open(triggers->watch, time);
}

static void judge_resident(struct triggers *triggers, int64_t resident, int64_t now)
{
    for (uint32_t i = 0; i < triggers->rules.count && resident >= 0; i++) {
        const struct trigger_rule *rule = &triggers->rules.items[i];
        if (resident < rule->limit - rule->limit / RESIDENT_SLACK_PARTS)
            triggers->were_broken &= ~(1U << i);
        if (rule->cause != CAUSE_RESIDENT || resident <= rule->limit ||
            (triggers->were_broken >> i & 1) != 0 || !is_free(triggers, now))
            continue;
        triggers->were_broken |= 1U << i;
        take_on(triggers, &(struct incident){CAUSE_RESIDENT, now, resident, .limit = rule->limit},
                "", 0);
    }
}

void triggers_beat(struct triggers *triggers, const int64_t *status)
{
    const struct trigger_rules *rules = &triggers->rules;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t reach = rules->before;
    for (uint32_t i = 0; i < rules->count; i++) {
        if (rules->items[i].cause != CAUSE_RESIDENT && rules->items[i].limit > reach)
            reach = rules->items[i].limit;
    }
    journal_write_skips(&triggers->journal, triggers->output);
    cuts_note(&triggers->cuts, triggers->output, now, reach);
    judge_resident(triggers, status[STATUS_RESIDENT], now);
}

static struct snapshot *snapshot_of(const struct triggers *triggers)
{
    return &triggers->output->snapshots[SNAPSHOT_TRIGGERED];
}

static bool can_wait(const struct triggers *triggers)
{
    return triggers->output->trace.rotations - triggers->rotations < MOST_ROTATIONS_AFTER;
}

int64_t triggers_due(const struct triggers *triggers)
{
    if (triggers->stage == STAGE_IDLE || snapshot_of(triggers)->is_active)
        return INT64_MAX;
    return triggers->stage == STAGE_FINAL && can_wait(triggers) ? triggers->due : 0;
}

/* The final one is tried whatever became of the early copy. */
static void end_stage(struct triggers *triggers, int error)
{
    if (triggers->stage == STAGE_FINAL && triggers->entry.values[SNAPSHOT_CAUSE] == CAUSE_CTL) {
        triggers->asked_ended = triggers->asked_begun;
        triggers->asked_error = error;
        shelf_name(&triggers->output->trace, triggers->number, SHELF_FINAL, triggers->asked_file);
    }
    triggers->stage = triggers->stage == STAGE_EARLY ? STAGE_FINAL : STAGE_IDLE;
    journal_write_skips(&triggers->journal, triggers->output);
    serve_outside(triggers);
}

static void give_up(struct triggers *triggers, int error)
{
    if (triggers->stage == STAGE_FINAL && error != 0)
        note_failure(triggers, error);
    else if (triggers->stage == STAGE_FINAL)
        journal_skip(&triggers->journal, SKIPPED_BUDGET, 1);
    end_stage(triggers, error != 0 ? error : OVER_BUDGET);
}

static enum shelf_name name_of_stage(const struct triggers *triggers)
{
    return triggers->stage == STAGE_EARLY ? SHELF_EARLY : SHELF_FINAL;
}

static void begin_file(struct triggers *triggers, int descriptor)
{
    struct output *output = triggers->output;
    char name[NAME_MAX + 1];
    shelf_name(&output->trace, triggers->number, name_of_stage(triggers), name);
    journal_entry_file(&triggers->entry, triggers->number,
                       triggers->stage == STAGE_EARLY ? SNAPSHOT_IS_EARLY : 0, name);
    struct snapshot_plan plan = {.descriptor = descriptor};
    journal_put_own(&triggers->journal, triggers->entry, &plan.facts);
    cut_apply(&triggers->cut, output, &plan);
    output_begin_snapshot(output, SNAPSHOT_TRIGGERED, &plan);
}

void triggers_begin_snapshot(struct triggers *triggers, bool is_last)
{
    const struct trace_file *trace = &triggers->output->trace;
    if (is_last || !can_wait(triggers) || clock_ns(CLOCK_MONOTONIC) >= triggers->due)
        triggers->stage = STAGE_FINAL;
    const uint64_t budget = triggers->rules.budget;
    const uint64_t used = shelf_bytes(trace, triggers->number);
    const int descriptor = used < budget ? shelf_create(trace, triggers->number) : -1;
    if (descriptor < 0) {
        give_up(triggers, used < budget ? descriptor : 0);
        return;
    }
    begin_file(triggers, descriptor);
    if (snapshot_size(snapshot_of(triggers)) > budget - used) {
        snapshot_end(snapshot_of(triggers));
        shelf_remove(trace, triggers->number, SHELF_HIDDEN);
        give_up(triggers, 0);
    }
}

bool triggers_save_piece(struct triggers *triggers)
{
    struct snapshot *snapshot = snapshot_of(triggers);
    const struct trace_file *trace = &triggers->output->trace;
    if (!snapshot->is_active || snapshot_save_piece(snapshot))
        return snapshot->is_active;
    int error = snapshot_end(snapshot);
    if (error == 0)
        error = shelf_publish(trace, triggers->number, name_of_stage(triggers));
    if (error == 0) {
        journal_add(&triggers->journal, triggers->output, &triggers->entry);
        end_stage(triggers, 0);
    } else {
        shelf_remove(trace, triggers->number, SHELF_HIDDEN);
        give_up(triggers, error);
    }
    return true;
}

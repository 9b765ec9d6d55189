#include "analyzer/readers/chrome/facts.h"

#include "analyzer/base/memory.h"

static const struct {
    const char *kind;
    const char *text;
} wordings[FLAW_COUNT] = {
    [FLAW_MALFORMED] = {"malformed_event", "left out an event that is not valid JSON"},
    [FLAW_INVALID] = {"invalid_event", "left out an event without a usable ph, ts, dur or id"},
    [FLAW_UNKNOWN_PHASE] = {"unsupported_event", "left out an event whose ph is not supported"},
    [FLAW_CUT] = {"truncated", "the file is cut short; every whole event was kept"},
    [FLAW_TRAILING] = {"trailing_text", "left out text outside the trace that is not JSON"},
    [FLAW_UNMATCHED_END] = {"unmatched_end", "left out an end with nothing open"},
    [FLAW_MISNAMED_END] = {"misnamed_end", "left out an end that names no open span"},
    [FLAW_OVERLAP] = {"overlapping_spans",
                      "a span partly overlaps another, and is on a side track"},
    [FLAW_COUNTER_VALUE] = {"invalid_counter", "left out a counter's value that is no number"},
    [FLAW_UNBOUND_FLOW] = {"unbound_flow", "left out a flow event that has no span or no start"},
    [FLAW_INVALID_SAMPLE] =
        {"invalid_sample",
         "left out a sample, or a chunk of them, without a usable time, weight or Profile"},
    [FLAW_UNKNOWN_STACK] = {"unknown_stack", "a sample names a frame that the file lacks"},
    [FLAW_OTHER_EVENT] =
        {"other_events",
         "left out a sample with another name than the first: events do not add up"},
    [FLAW_SECOND_PROFILE] =
        {"second_profile",
         "left out a sample of a thread that another profile covers at that time"},
    [FLAW_UNTIMED_SAMPLE] =
        {"untimed_samples",
         "a sample has no duration: it counts for its functions, and adds to no time"},
    [FLAW_BACKWARDS] = {"invalid_event", "left out an event that ends before it starts"},
    [FLAW_JOINED_SAMPLE] =
        {"joined_samples",
         "left out a sample, whose time the recording has too; read this file alone to see it"},
    [FLAW_BACKSLASH] = {"repaired_json", "kept a string with single backslashes as it is written"},
    [FLAW_CONTROL_BYTE] = {"repaired_json", "kept a string with raw control bytes"},
    [FLAW_LOOSE_NUMBER] = {"repaired_json", "took a number that JSON lacks, such as NaN or inf"},
    [FLAW_STRAY_TEXT] = {"stray_text", "left out text between events that is no JSON object"},
    [FLAW_TOO_DEEP] = {"oversized_event", "left out an event that is nested more than 200 deep"},
    [FLAW_TOO_LARGE] = {"oversized_event", "left out an event that is larger than 256 MiB, or "
                                           "whose name and ids are larger than 16 MiB"},
    [FLAW_LARGE_ARGUMENTS] =
        {"oversized_arguments",
         "kept an event without some of its arguments, which are larger than 16 MiB in all"},
    [FLAW_METADATA] = {"malformed_metadata",
                       "left out metadata around the events that is not valid JSON"},
    [FLAW_METADATA_LIMIT] =
        {"oversized_metadata",
         "left out metadata with a string over 16 MiB, or nested more than 200 deep"},
    [FLAW_ORIGIN] = {"malformed_metadata", "beginningOfTime is no usable time, and was not added"},
    [FLAW_OTHER_JSON] = {"other_json",
                         "left out a JSON object that has neither traceEvents nor ph"},
    [FLAW_CUT_DOCUMENT] = {"truncated",
                           "a trace is cut short, and another follows; every whole event was kept"},
};

static void add_flaws(struct facts *facts, size_t flaw, uint64_t count, uint64_t offset)
{
    if (count > 0 && (facts->flaws[flaw].count == 0 || offset < facts->flaws[flaw].first_offset))
        facts->flaws[flaw].first_offset = offset;
    facts->flaws[flaw].count += count;
}

void facts_note(struct facts *facts, enum flaw flaw, uint64_t offset)
{
    add_flaws(facts, flaw, 1, offset);
}

static struct slice pid_of(const struct facts *facts, size_t index)
{
    const struct interned_text *pid = &facts->pids.texts.items[index];
    return (struct slice){pid->text, pid->size};
}

void facts_extend_process(struct facts *facts, struct slice pid, struct lifetime lifetime)
{
    if (facts->latest_pid == 0 || !slice_equals(pid, pid_of(facts, facts->latest_pid - 1)))
        facts->latest_pid = intern(&facts->pids, pid.bytes, pid.size);
    if (facts->latest_pid > facts->lifetimes.count)
        ARRAY_PUSH(&facts->lifetimes, lifetime);
    struct lifetime *known = &facts->lifetimes.items[facts->latest_pid - 1];
    known->first = lifetime.first < known->first ? lifetime.first : known->first;
    known->last = lifetime.last > known->last ? lifetime.last : known->last;
}

void facts_add_flaws(struct facts *sum, const struct facts *part)
{
    for (size_t flaw = 0; flaw < FLAW_COUNT; flaw++)
        add_flaws(sum, flaw, part->flaws[flaw].count, part->flaws[flaw].first_offset);
}

void facts_add(struct facts *sum, const struct facts *part)
{
    facts_add_flaws(sum, part);
    for (size_t index = 0; index < part->lifetimes.count; index++)
        facts_extend_process(sum, pid_of(part, index), part->lifetimes.items[index]);
    sum->events += part->events;
    sum->ends_are_in_order |= part->ends_are_in_order;
}

void facts_report(const struct facts *facts, struct sink *sink)
{
    for (size_t flaw = 0; flaw < FLAW_COUNT; flaw++) {
        const uintmax_t count = facts->flaws[flaw].count;
        const uintmax_t offset = facts->flaws[flaw].first_offset;
        if (count == 0)
            continue;
        char *message = count == 1 ? memory_format("byte %ju: %s", offset, wordings[flaw].text)
                                   : memory_format("byte %ju: %s (%ju in all)", offset,
                                                   wordings[flaw].text, count);
        sink_diagnostic(sink, wordings[flaw].kind, count, message);
        free(message);
    }
}

void facts_free(struct facts *facts)
{
    intern_free(&facts->pids);
    ARRAY_FREE(&facts->lifetimes);
}

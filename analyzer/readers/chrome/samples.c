#include "analyzer/readers/chrome/samples.h"

#include "analyzer/base/memory.h"

/* One run of V8's profiler. Its chunks come from another thread than the one that it samples. */
struct v8_profile {
    struct event *opening;
    int64_t now;
    int64_t end;
    struct sample_clock clock;
    uint32_t waiting_id; /* of the sample at `now`, whose length the next one tells */
    uint64_t waiting_offset;
};

struct sampler {
    struct trace *trace;
    ARRAY(struct v8_profile) profiles;
    struct intern_table keys;
    ARRAY(uint32_t) profiles_by_key; /* the latest */
    ARRAY(uint32_t) ids;             /* of one chunk */
    ARRAY(int64_t) deltas;
    struct intern_table events; /* the first is the one that is read */
};

struct moment {
    struct slice pid;
    struct slice tid;
    int64_t ts;
    uint64_t offset;
};

static void add_sample(struct trace *trace, struct moment at, struct event_sample sample)
{
    const struct event head = {
        .ts = at.ts, .offset = at.offset & EVENT_OFFSET_MASK, .kind = EVENT_SAMPLE};
    const struct slice texts[TEXT_COUNT] = {[TEXT_PID] = at.pid,
                                            [TEXT_TID] = at.tid,
                                            [TEXT_ID] = {(const char *)&sample, sizeof sample}};
    sorter_add(trace->whole, &head, texts);
    facts_extend_process(&trace->facts, at.pid, (struct lifetime){at.ts, at.ts});
    trace->facts.events++;
}

/* A sample's name is that of the event which the profiler counted. */
static void add_counted(struct sampler *sampler, struct moment at, struct slice event, uint32_t id,
                        int64_t count)
{
    struct facts *facts = &sampler->trace->facts;
    if (at.ts == SINK_UNKNOWN) {
        facts_note(facts, FLAW_INVALID_SAMPLE, at.offset);
    } else if (intern(&sampler->events, event.bytes, event.size) != 1) {
        facts_note(facts, FLAW_OTHER_EVENT, at.offset);
    } else {
        facts_note(facts, FLAW_UNTIMED_SAMPLE, at.offset);
        add_sample(sampler->trace, at, (struct event_sample){SINK_UNKNOWN, count, id, 0});
    }
}

static struct slice text_or(const struct intern_table *texts, uint32_t id, struct slice fallback)
{
    return id != 0 ? (struct slice){intern_text(texts, id), texts->texts.items[id - 1].size}
                   : fallback;
}

/* They need not name a process, and so belong to the trace's only one. */
static void add_listed(struct sampler *sampler)
{
    const struct json_profile *profile = &sampler->trace->profile;
    const struct intern_table *pids = &sampler->trace->facts.pids;
    const struct slice only_pid = text_or(pids, pids->texts.count == 1, SLICE("0"));
    for (size_t index = 0; index < profile->listed.count; index++) {
        const struct listed_sample *sample = &profile->listed.items[index];
        const struct slice pid = text_or(&profile->texts, sample->pid, only_pid);
        const struct moment at = {pid, text_or(&profile->texts, sample->tid, pid), sample->ts,
                                  sample->offset};
        add_counted(sampler, at, text_or(&profile->texts, sample->event, SLICE("")), sample->id,
                    sample->weight);
    }
    if (profile->sampled_ids.count > 0)
        facts_note(&sampler->trace->facts, FLAW_INVALID_SAMPLE, 0);
}

static void add_waiting(struct sampler *sampler, uint32_t number, int64_t next)
{
    struct v8_profile *profile = &sampler->profiles.items[number - 1];
    if (profile->waiting_id == 0)
        return;
    const struct moment at = {event_text(profile->opening, TEXT_PID),
                              event_text(profile->opening, TEXT_TID), profile->now,
                              profile->waiting_offset};
    const int64_t dur = sample_clock_dur(&profile->clock, profile->now, next);
    add_sample(sampler->trace, at, (struct event_sample){dur, 1, profile->waiting_id, number});
}

/* 0 until a profile with the event's id has begun. */
static uint32_t *profile_of(struct sampler *sampler, const struct event *event)
{
    const struct slice id = event_text(event, TEXT_ID);
    const uint32_t key = intern(&sampler->keys, id.bytes, id.size);
    if (key > sampler->profiles_by_key.count)
        ARRAY_PUSH(&sampler->profiles_by_key, 0);
    return &sampler->profiles_by_key.items[key - 1];
}

static void begin_profile(struct sampler *sampler, const struct event *event)
{
    struct v8_profile profile = {.opening = memory_resize(NULL, event_size(event), 1),
                                 .now = event->ts,
                                 .end = SINK_UNKNOWN,
                                 .clock = {SINK_UNKNOWN, 0}};
    memcpy(profile.opening, event, event_size(event));
    struct argument argument;
    for (struct slice rest = event_text(event, TEXT_ARGUMENTS); argument_next(&rest, &argument);)
        if (slice_equals(argument.key, SLICE("data.startTime")))
            nanoseconds_of(argument.value, &profile.now);
    ARRAY_PUSH(&sampler->profiles, profile);
    *profile_of(sampler, event) = (uint32_t)sampler->profiles.count;
}

/* Splits "7].callFrame.url" or "7].children[0]" into the node's index and the member's name. */
static struct slice member_of(struct slice key, struct slice *index)
{
    size_t at = 0;
    while (at < key.size && key.bytes[at] != '.')
        at++;
    *index = (struct slice){key.bytes, at};
    struct slice member = slice_from(key, at + (at < key.size));
    if (slice_starts_with(member, SLICE("callFrame.")))
        return slice_from(member, strlen("callFrame."));
    return slice_starts_with(member, SLICE("children[")) ? SLICE("children") : member;
}

/* False if a time is no number. */
static bool read_chunk(struct sampler *sampler, const struct event *event, uint32_t number)
{
    const struct slice of_node = SLICE("data.cpuProfile.nodes[");
    struct nodes *nodes = &sampler->trace->profile.nodes;
    struct slice latest_index = {0};
    uint32_t node = 0;
    bool is_sound = true;
    sampler->ids.count = sampler->deltas.count = 0;
    struct argument argument;
    for (struct slice rest = event_text(event, TEXT_ARGUMENTS); argument_next(&rest, &argument);) {
        if (slice_starts_with(argument.key, of_node)) {
            struct slice index;
            const struct slice member = member_of(slice_from(argument.key, of_node.size), &index);
            if (node == 0 || !slice_equals(index, latest_index))
                node = nodes_add(nodes, 0);
            latest_index = index;
            nodes_set(nodes, node, number, member, argument.value);
        } else if (slice_starts_with(argument.key, SLICE("data.cpuProfile.samples["))) {
            ARRAY_PUSH(&sampler->ids, nodes_id(nodes, number, argument.value));
        } else if (slice_starts_with(argument.key, SLICE("data.timeDeltas["))) {
            ARRAY_PUSH(&sampler->deltas, 0);
            is_sound &= nanoseconds_of(argument.value, ARRAY_LAST(&sampler->deltas));
        } else if (slice_equals(argument.key, SLICE("data.endTime"))) {
            nanoseconds_of(argument.value, &sampler->profiles.items[number - 1].end);
        }
    }
    return is_sound;
}

static bool add_chunk(struct sampler *sampler, const struct event *event)
{
    const uint32_t number = *profile_of(sampler, event);
    if (number == 0 || !read_chunk(sampler, event, number) ||
        sampler->ids.count != sampler->deltas.count)
        return false;
    struct v8_profile *profile = &sampler->profiles.items[number - 1];
    for (size_t index = 0; index < sampler->ids.count; index++) {
        int64_t ts = 0;
        if (__builtin_add_overflow(profile->now, sampler->deltas.items[index], &ts) ||
            ts == SINK_UNKNOWN)
            return false;
        add_waiting(sampler, number, ts);
        profile->now = ts;
        profile->waiting_id = sampler->ids.items[index];
        profile->waiting_offset = event->offset;
    }
    return true;
}

static void take_event(struct sampler *sampler, const struct event *event)
{
    const struct slice name = event_text(event, TEXT_NAME);
    const struct moment at = {event_text(event, TEXT_PID), event_text(event, TEXT_TID), event->ts,
                              event->offset};
    if ((event->flags & EVENT_HAS_DETAIL) != 0)
        add_counted(sampler, at, name,
                    nodes_id(&sampler->trace->profile.nodes, 0, event_text(event, TEXT_DETAIL)), 1);
    else if (slice_equals(name, SLICE("Profile")))
        begin_profile(sampler, event);
    else if (!add_chunk(sampler, event))
        facts_note(&sampler->trace->facts, FLAW_INVALID_SAMPLE, event->offset);
}

void trace_sort_samples(struct trace *trace, const struct read_progress *progress)
{
    struct sampler sampler = {.trace = trace};
    add_listed(&sampler);
    ARRAY_FREE(&trace->profile.listed);
    for (const struct event *event;
         progress->report(progress->context, 0) && (event = sorter_next(trace->sampled)) != NULL;)
        take_event(&sampler, event);
    for (uint32_t number = 1; number <= sampler.profiles.count; number++) {
        add_waiting(&sampler, number, sampler.profiles.items[number - 1].end);
        free(sampler.profiles.items[number - 1].opening);
    }
    ARRAY_FREE(&sampler.profiles);
    ARRAY_FREE(&sampler.profiles_by_key);
    ARRAY_FREE(&sampler.ids);
    ARRAY_FREE(&sampler.deltas);
    intern_free(&sampler.keys);
    intern_free(&sampler.events);
}

#include "analyzer/readers/sampled/json_profile.h"

#include "analyzer/readers/chrome/arguments.h"

enum place {
    IN_OTHER,
    IN_PROFILE,
    IN_NODES, /* `nodes`, or a node's `children` */
    IN_NODE,  /* or in its `callFrame` */
    IN_FRAMES,
    IN_SAMPLES,
    IN_SAMPLE,
    IN_DELTAS,
    IN_TIMESTAMPS,
};

struct json_level {
    enum place place;
    uint32_t node;
};

static const struct {
    enum place outer;
    const char *key; /* NULL for any, and for an element */
    bool is_array;
    enum place inner;
} containers[] = {
    {IN_PROFILE, "nodes", true, IN_NODES},
    {IN_PROFILE, "head", false, IN_NODE},
    {IN_PROFILE, "stackFrames", false, IN_FRAMES},
    {IN_PROFILE, "samples", true, IN_SAMPLES},
    {IN_PROFILE, "timeDeltas", true, IN_DELTAS},
    {IN_PROFILE, "timestamps", true, IN_TIMESTAMPS},
    {IN_NODES, NULL, false, IN_NODE},
    {IN_NODE, "callFrame", false, IN_NODE},
    {IN_NODE, "children", true, IN_NODES},
    {IN_FRAMES, NULL, false, IN_NODE},
    {IN_SAMPLES, NULL, false, IN_SAMPLE},
};

static bool key_is(const struct json_profile *profile, const char *key)
{
    return slice_equals(bytes_slice(&profile->key), (struct slice){key, strlen(key)});
}

void json_profile_key(struct json_profile *profile, struct slice key)
{
    profile->key.count = 0;
    bytes_append(&profile->key, key.bytes, key.size);
}

static enum place place_within(const struct json_profile *profile, enum place outer, bool is_array)
{
    for (size_t index = 0; index < COUNT_OF(containers); index++)
        if (containers[index].outer == outer && containers[index].is_array == is_array &&
            (containers[index].key == NULL || key_is(profile, containers[index].key)))
            return containers[index].inner;
    return IN_OTHER;
}

void json_profile_open(struct json_profile *profile, bool is_array, uint64_t offset)
{
    if (profile->levels.count == 0) {
        ARRAY_PUSH(&profile->levels, (struct json_level){is_array ? IN_OTHER : IN_PROFILE, 0});
        return;
    }
    const struct json_level outer = *ARRAY_LAST(&profile->levels);
    struct json_level inner = {place_within(profile, outer.place, is_array), outer.node};
    if (inner.place == IN_NODE && outer.place != IN_NODE)
        inner.node = nodes_add(&profile->nodes, outer.node);
    if (inner.place == IN_NODE && outer.place == IN_FRAMES)
        nodes_set(&profile->nodes, inner.node, 0, SLICE("id"), bytes_slice(&profile->key));
    if (inner.place == IN_SAMPLE)
        ARRAY_PUSH(&profile->listed,
                   (struct listed_sample){.offset = offset, .ts = SINK_UNKNOWN, .weight = 1});
    ARRAY_PUSH(&profile->levels, inner);
}

void json_profile_close(struct json_profile *profile)
{
    if (profile->levels.count == 0)
        return;
    if (ARRAY_LAST(&profile->levels)->place == IN_SAMPLE &&
        ARRAY_LAST(&profile->listed)->weight < 0)
        ARRAY_LAST(&profile->listed)->ts = SINK_UNKNOWN;
    profile->levels.count--;
}

static void set_sample(struct json_profile *profile, struct slice value)
{
    struct listed_sample *sample = ARRAY_LAST(&profile->listed);
    uint32_t *text = key_is(profile, "pid")    ? &sample->pid
                     : key_is(profile, "tid")  ? &sample->tid
                     : key_is(profile, "name") ? &sample->event
                                               : NULL;
    if (text != NULL)
        *text = value.size > 0 ? intern(&profile->texts, value.bytes, value.size) : 0;
    else if (key_is(profile, "sf"))
        sample->id = nodes_id(&profile->nodes, 0, value);
    else if (key_is(profile, "ts") && !nanoseconds_of(value, &sample->ts))
        sample->ts = SINK_UNKNOWN;
    else if (key_is(profile, "weight") && !integer_of(value, &sample->weight))
        sample->weight = -1;
}

static int64_t time_of(struct json_profile *profile, struct slice value)
{
    int64_t time = 0;
    profile->has_bad_time |= !nanoseconds_of(value, &time);
    return time;
}

void json_profile_value(struct json_profile *profile, struct slice value)
{
    if (profile->levels.count == 0)
        return;
    const struct json_level level = *ARRAY_LAST(&profile->levels);
    if (level.place == IN_NODE)
        nodes_set(&profile->nodes, level.node, 0, bytes_slice(&profile->key), value);
    else if (level.place == IN_NODES && level.node != 0)
        nodes_set(&profile->nodes, level.node, 0, SLICE("children"), value);
    else if (level.place == IN_SAMPLE)
        set_sample(profile, value);
    else if (level.place == IN_SAMPLES)
        ARRAY_PUSH(&profile->sampled_ids, nodes_id(&profile->nodes, 0, value));
    else if (level.place == IN_DELTAS)
        ARRAY_PUSH(&profile->deltas, time_of(profile, value));
    else if (level.place == IN_TIMESTAMPS)
        ARRAY_PUSH(&profile->timestamps, time_of(profile, value));
    else if (level.place == IN_PROFILE && key_is(profile, "startTime"))
        profile->start = time_of(profile, value);
    else if (level.place == IN_PROFILE && key_is(profile, "endTime"))
        profile->end = time_of(profile, value);
}

void json_profile_free(struct json_profile *profile)
{
    nodes_free(&profile->nodes);
    intern_free(&profile->texts);
    ARRAY_FREE(&profile->listed);
    ARRAY_FREE(&profile->sampled_ids);
    ARRAY_FREE(&profile->deltas);
    ARRAY_FREE(&profile->timestamps);
    ARRAY_FREE(&profile->levels);
    ARRAY_FREE(&profile->key);
}

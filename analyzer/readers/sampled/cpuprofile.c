/* V8's .cpuprofile, of node and of the browsers' tools, with its nodes in a list or nested. */
#include "analyzer/base/memory.h"
#include "analyzer/base/stream.h"
#include "analyzer/readers/chrome/parse/json.h"
#include "analyzer/readers/sampled/json_profile.h"
#include "analyzer/readers/sampled/reader.h"

#include <yajl/yajl_parse.h>

enum {
    SAMPLES_PER_REPORT = 8192
};

static bool has(const struct file_head *head, const char *text)
{
    return memmem(head->bytes, head->size, text, strlen(text)) != NULL;
}

/* V8's heap profiles have such nodes too, with sizes. */
static bool recognizes(const char *path, const struct file_head *head)
{
    (void)path;
    struct slice text = json_without_mark((struct slice){head->bytes, head->size});
    while (text.size > 0 && json_is_space(*text.bytes))
        text = slice_from(text, 1);
    return slice_starts_with(text, SLICE("{")) &&
           (has(head, "\"nodes\"") || has(head, "\"head\"")) &&
           (has(head, "\"callFrame\"") || has(head, "\"hitCount\"")) && !has(head, "\"selfSize\"");
}

static int on_key(void *profile, const unsigned char *bytes, size_t size)
{
    json_profile_key(profile, (struct slice){(const char *)bytes, size});
    return true;
}

static int on_number(void *profile, const char *bytes, size_t size)
{
    json_profile_value(profile, (struct slice){bytes, size});
    return true;
}

static int on_string(void *profile, const unsigned char *bytes, size_t size)
{
    return on_number(profile, (const char *)bytes, size);
}

static int on_map(void *profile)
{
    json_profile_open(profile, false, 0);
    return true;
}

static int on_array(void *profile)
{
    json_profile_open(profile, true, 0);
    return true;
}

static int on_end(void *profile)
{
    json_profile_close(profile);
    return true;
}

/* Nodes may nest to any depth, which the reader of Chrome traces would refuse. yajl scans an
 * unfinished string again with each block, so the blocks are large. */
static bool parse(struct json_profile *profile, struct stream *stream, const char *path,
                  const struct read_progress *progress, struct error *error)
{
    enum {
        BLOCK_SIZE = 4 << 20
    };
    static const yajl_callbacks callbacks = {
        .yajl_map_key = on_key,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_map,
        .yajl_start_array = on_array,
        .yajl_end_map = on_end,
        .yajl_end_array = on_end,
    };
    yajl_handle yajl = yajl_alloc(&callbacks, NULL, profile);
    yajl_config(yajl, yajl_dont_validate_strings, 1); /* the sink makes them valid UTF-8 */
    char *block = memory_resize(NULL, BLOCK_SIZE, 1);
    bool is_sound = true;
    uint64_t offset = 0;
    for (size_t size; is_sound && progress->report(progress->context, stream_position(stream)) &&
                      (size = stream_read(stream, block, BLOCK_SIZE)) > 0;) {
        const struct slice whole = {block, size};
        const struct slice text = offset == 0 ? json_without_mark(whole) : whole;
        is_sound = yajl_parse(yajl, (const unsigned char *)text.bytes, text.size) == yajl_status_ok;
        offset += is_sound ? size : size - text.size + yajl_get_bytes_consumed(yajl);
    }
    if (!is_sound || yajl_complete_parse(yajl) != yajl_status_ok)
        is_sound = error_set(error, "%s: byte %ju: %s", path, (uintmax_t)offset,
                             is_sound ? "the profile is cut short" : "this is not valid JSON");
    free(block);
    yajl_free(yajl);
    return is_sound;
}

/* Leaves `timestamps` with a time for each sample, or empty if the profile has none. */
static bool settle_times(struct json_profile *profile)
{
    if (profile->deltas.count == 0) {
        /* The old form counts these two in seconds. */
        profile->start =
            profile->timestamps.count > 0 ? profile->timestamps.items[0] : SINK_UNKNOWN;
        profile->end = SINK_UNKNOWN;
    } else {
        profile->timestamps.count = 0;
        int64_t ts = profile->start;
        for (size_t index = 0; index < profile->deltas.count; index++) {
            profile->has_bad_time |= __builtin_add_overflow(ts, profile->deltas.items[index], &ts);
            ARRAY_PUSH(&profile->timestamps, ts);
        }
        profile->end = profile->end >= ts ? profile->end : SINK_UNKNOWN;
    }
    return !profile->has_bad_time && (profile->timestamps.count == 0 ||
                                      profile->timestamps.count >= profile->sampled_ids.count);
}

static void feed_samples(struct json_profile *profile, struct sink *sink, struct sink_track *thread,
                         const struct read_progress *progress, uint64_t bytes)
{
    const int64_t *times = profile->timestamps.items;
    const size_t time_count = profile->timestamps.count;
    struct sample_clock clock = {SINK_UNKNOWN, 0};
    uint64_t unknown = 0;
    for (size_t index = 0; index < profile->sampled_ids.count; index++) {
        struct sink_weight weight = {.dur = SINK_UNKNOWN, .samples = 1};
        unknown += !nodes_locate(&profile->nodes, sink, profile->sampled_ids.items[index], &weight);
        if (time_count > 0)
            weight.dur = sample_clock_dur(&clock, times[index],
                                          index + 1 < time_count ? times[index + 1] : profile->end);
        sink_sample(thread, time_count > 0 ? times[index] : SINK_UNKNOWN, &weight, 0);
        if (index % SAMPLES_PER_REPORT == 0 && !progress->report(progress->context, bytes))
            break;
    }
    if (unknown > 0)
        sink_diagnostic(sink, "unknown_stack", unknown,
                        "samples name nodes that the profile lacks, and have no stack");
}

/* For a profile without a list of samples. */
static void feed_hits(struct nodes *nodes, struct sink *sink, uint32_t upid)
{
    for (size_t index = 0; index < nodes->list.count; index++) {
        struct sink_weight weight = {.dur = SINK_UNKNOWN, .samples = nodes->list.items[index].hits};
        if (weight.samples <= 0)
            continue;
        nodes_locate(nodes, sink, nodes->list.items[index].id, &weight);
        sink_stack_total(sink, upid, &weight);
    }
}

static void feed(struct json_profile *profile, struct sink *sink,
                 const struct read_progress *progress, uint64_t bytes)
{
    struct sink_period period = {profile->start, profile->end};
    for (size_t index = 0; index < profile->timestamps.count; index++) {
        const int64_t ts = profile->timestamps.items[index];
        sink_period_extend(&period, (struct sink_period){ts, ts});
    }
    const uint32_t upid =
        sink_foreign_process(sink, &(struct sink_foreign_process){SINK_UNKNOWN, period.start,
                                                                  period.end, SINK_UNKNOWN, "v8"});
    struct sink_track *thread = sink_thread_begin(
        sink, &(struct sink_thread){upid, SINK_UNKNOWN, period.start, NULL, true});
    if (profile->sampled_ids.count > 0)
        feed_samples(profile, sink, thread, progress, bytes);
    else
        feed_hits(&profile->nodes, sink, upid);
    sink_thread_end(thread, period.end, false);
}

static bool read_file(const char *path, struct sink *sink, struct symbols *symbols,
                      const struct read_progress *progress, struct error *error)
{
    (void)symbols;
    struct stream *stream = stream_open(path, error);
    if (stream == NULL)
        return false;
    struct json_profile profile = {0};
    bool is_sound = parse(&profile, stream, path, progress, error);
    const uint64_t bytes = stream_position(stream);
    is_sound &= stream_close(stream, error);
    if (is_sound && profile.nodes.list.count == 0)
        is_sound = error_set(error, "%s: the profile has no nodes", path);
    if (is_sound && !settle_times(&profile))
        is_sound = error_set(error, "%s: the profile lacks a usable time for some samples", path);
    if (is_sound)
        feed(&profile, sink, progress, bytes);
    json_profile_free(&profile);
    return is_sound;
}

const struct input_format cpuprofile_format = {
    .name = "cpuprofile", .recognizes = recognizes, .probe = sampled_probe, .read = read_file};

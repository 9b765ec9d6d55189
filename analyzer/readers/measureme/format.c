/* rustc's self-profile, `.mm_profdata`. Its events are sorted and nested as a Chrome trace's. */
#include "analyzer/base/stream.h"
#include "analyzer/readers/chrome/parsed.h"
#include "analyzer/readers/measureme/metadata.h"

#include <inttypes.h>
#include <stdio.h>

/* In place of an event's end. An integer, such as an artifact's size, has no time at all. */
#define END_OF_INSTANT INT64_C(0xFFFFFFFFFFFF)
#define END_OF_INTEGER (END_OF_INSTANT - 1)

enum {
    ARGUMENT_SEPARATOR = 0x1E,
    NUMBER_SIZE = 24,
};

struct scan {
    struct trace *trace;
    const struct strings *strings;
    char pid[NUMBER_SIZE];
    struct map thread_numbers; /* by id: the index in the trace's, plus one */
    byte_array kind;
    byte_array label;
};

static struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static void extend_thread(struct scan *scan, struct thread_life life)
{
    thread_life_list *lives = &scan->trace->numbered_threads;
    if (map_add(&scan->thread_numbers, (uint64_t)life.id, lives->count + 1))
        ARRAY_PUSH(lives, life);
    struct thread_life *known =
        &lives->items[map_get(&scan->thread_numbers, (uint64_t)life.id) - 1];
    known->first = life.first < known->first ? life.first : known->first;
    known->last = life.last > known->last ? life.last : known->last;
}

/* A label is a name, and then the arguments. Other kinds of event bear the label of the query that
 * they serve, and must not count as calls of it. */
static void name_event(struct scan *scan, struct event *head, struct slice texts[TEXT_COUNT])
{
    const struct slice kind = bytes_slice(&scan->kind);
    const struct slice label = bytes_slice(&scan->label);
    size_t name_size = label.size;
    for (size_t at = label.size; at-- > 0;)
        if (label.bytes[at] == ARGUMENT_SEPARATOR) {
            scan->label.items[at] = ' ';
            name_size = at;
        }
    texts[TEXT_CATEGORY] = kind;
    texts[TEXT_NAME] = kind.size > 0 ? kind : SLICE("(unknown)");
    if (!slice_equals(kind, SLICE("Query")) && !slice_equals(kind, SLICE("GenericActivity"))) {
        texts[TEXT_DETAIL] = label;
    } else if (name_size > 0) {
        texts[TEXT_NAME] = (struct slice){label.bytes, name_size};
        texts[TEXT_DETAIL] = slice_from(label, name_size + (name_size < label.size));
    }
    if (texts[TEXT_DETAIL].size > 0)
        head->flags |= EVENT_HAS_DETAIL;
}

/* Two ids, the thread, the low 32 bits of the start and of the end, and their high 16 bits. */
static void take_event(struct scan *scan, const char *bytes, uint64_t offset)
{
    const size_t id_size = scan->strings->id_size;
    const char *numbers = bytes + 2 * id_size;
    const struct thread_life life = {
        .id = (int64_t)little_endian(numbers, 4),
        .first = (int64_t)(little_endian(numbers + 4, 4) | little_endian(numbers + 14, 2) << 32),
        .last = (int64_t)(little_endian(numbers + 8, 4) | little_endian(numbers + 12, 2) << 32),
    };
    if (life.last == END_OF_INTEGER)
        return;
    if (life.last < life.first) {
        facts_note(&scan->trace->facts, FLAW_BACKWARDS, offset);
        return;
    }
    const bool is_instant = life.last == END_OF_INSTANT;
    struct event head = {.ts = life.first,
                         .dur = is_instant ? 0 : life.last - life.first,
                         .offset = offset & EVENT_OFFSET_MASK,
                         .kind = is_instant ? EVENT_INSTANT : EVENT_SPAN};
    char tid[NUMBER_SIZE];
    snprintf(tid, sizeof tid, "%" PRId64, life.id);
    struct slice texts[TEXT_COUNT] = {[TEXT_PID] = slice_of(scan->pid), [TEXT_TID] = slice_of(tid)};
    strings_get(scan->strings, little_endian(bytes, id_size), &scan->kind);
    strings_get(scan->strings, little_endian(bytes + id_size, id_size), &scan->label);
    name_event(scan, &head, texts);
    sorter_add(scan->trace->whole, &head, texts);
    facts_extend_process(&scan->trace->facts, texts[TEXT_PID],
                         (struct lifetime){head.ts, head.ts + head.dur});
    extend_thread(scan, (struct thread_life){life.id, head.ts, head.ts + head.dur});
    scan->trace->facts.events++;
}

static bool take_events(struct scan *scan, const char *path, const struct read_progress *progress,
                        struct error *error)
{
    struct pages pages;
    if (!pages_open(&pages, path, error))
        return false;
    const size_t size = 2 * scan->strings->id_size + 16;
    byte_array bytes = {0};
    size_t at = MEASUREME_HEADER_SIZE;
    bool has_index = false;
    while (pages_next(&pages) &&
           (progress == NULL ||
            progress->report(progress->context, stream_position(pages.stream) / 2))) {
        has_index |= pages.tag == PAGE_INDEX;
        if (pages.tag != PAGE_EVENTS)
            continue;
        bytes_append(&bytes, pages.page.items, pages.page.count);
        if (bytes.count < at + size)
            continue;
        for (; at + size <= bytes.count; at += size)
            take_event(scan, bytes.items + at, pages.offset - (bytes.count - at));
        bytes.count -= at;
        memmove(bytes.items, bytes.items + at, bytes.count);
        at = 0;
    }
    if (pages.is_cut || (!has_index && !pages.is_damaged))
        facts_note(&scan->trace->facts, FLAW_CUT, pages.offset);
    ARRAY_FREE(&bytes);
    return pages_close(&pages, error);
}

static void take_metadata(struct scan *scan, const struct metadata *metadata)
{
    snprintf(scan->pid, sizeof scan->pid, "%" PRId64, metadata->pid);
    const struct slice texts[TEXT_COUNT] = {
        [TEXT_PID] = slice_of(scan->pid), [TEXT_NAME] = metadata->crate};
    sorter_add(scan->trace->whole, &(struct event){.ts = INT64_MIN, .kind = EVENT_PROCESS_NAME},
               texts);
    scan->trace->facts.origin = metadata->start_wall_time;
    scan->trace->facts.ends_are_in_order = true;
}

static struct parsed_input *parse(const char *path, struct workers *workers,
                                  const struct read_progress *progress)
{
    (void)workers;
    struct parsed_input *parsed = parsed_create();
    struct strings strings;
    struct metadata metadata;
    struct scan scan = {.trace = &parsed->trace, .strings = &strings};
    if (strings_load(&strings, path, &parsed->error) &&
        metadata_read(&metadata, &strings, path, &parsed->error)) {
        take_metadata(&scan, &metadata);
        parsed->is_whole = take_events(&scan, path, progress, &parsed->error);
    }
    strings_free(&strings);
    map_free(&scan.thread_numbers);
    ARRAY_FREE(&scan.kind);
    ARRAY_FREE(&scan.label);
    return parsed;
}

static bool recognizes(const char *path, const struct file_head *head)
{
    (void)path;
    /* The version's high bytes tell it from a text that starts with these letters. */
    return head->size >= MEASUREME_HEADER_SIZE && head->bytes[7] == 0 &&
           slice_starts_with((struct slice){head->bytes, head->size}, SLICE(MEASUREME_MAGIC));
}

static bool read_subject(const char *path, struct profile_subject *subject, struct error *error)
{
    struct strings strings;
    struct metadata metadata;
    const bool is_told =
        strings_load(&strings, path, error) && metadata_read(&metadata, &strings, path, error);
    strings_free(&strings);
    if (is_told)
        *subject = (struct profile_subject){
            .pid = metadata.pid, .time = metadata.start_wall_time, .clock = PROFILE_CLOCK_WALL};
    return is_told;
}

static bool identify(const char *path, struct profile_subject *subject)
{
    struct error reported_by_probe;
    return read_subject(path, subject, &reported_by_probe);
}

static bool probe(const char *path, struct input_probe *result, struct error *error)
{
    struct profile_subject subject;
    return read_subject(path, &subject, error) && parsed_probe(path, result, error);
}

const struct input_format measureme_format = {
    .name = "measureme",
    .recognizes = recognizes,
    .probe = probe,
    .parse = parse,
    .feed = parsed_feed,
    .identify = identify,
    .join = parsed_join,
};

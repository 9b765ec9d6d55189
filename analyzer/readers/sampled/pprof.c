/* pprof's profile.proto. Its tables may follow its samples, so the whole of it is in memory. */
#include "analyzer/base/memory.h"
#include "analyzer/base/stream.h"
#include "analyzer/readers/sampled/pprof_tables.h"
#include "analyzer/readers/sampled/reader.h"

#include <string.h>

enum {
    MAX_PROFILE_MIB = 512,
    MAX_TYPES = 64,
    LAST_PROFILE_FIELD = 15,
    BLOCK_SIZE = 1 << 16,
    SAMPLES_PER_REPORT = 4096,
};

/* What a sample type is read as. */
enum role {
    ROLE_CPU,
    ROLE_WAIT,
    ROLE_SAMPLES,
    ROLE_ALLOC_BYTES,
    ROLE_ALLOC_COUNT,
    ROLE_LIVE_BYTES,
    ROLE_LIVE_COUNT,
    ROLES,
};

static const struct {
    const char *name;
    enum role role;
} known_types[] = {
    {"cpu", ROLE_CPU},
    {"wait", ROLE_WAIT},
    {"delay", ROLE_WAIT},
    {"samples", ROLE_SAMPLES},
    {"contentions", ROLE_SAMPLES},
    {"alloc_space", ROLE_ALLOC_BYTES},
    {"space", ROLE_ALLOC_BYTES},
    {"alloc_objects", ROLE_ALLOC_COUNT},
    {"objects", ROLE_ALLOC_COUNT},
    {"inuse_space", ROLE_LIVE_BYTES},
    {"inuse_objects", ROLE_LIVE_COUNT},
};

struct sample_type {
    const char *name;
    const char *unit;
    bool is_read;
};

struct pprof {
    struct pprof_tables tables;
    struct cursor whole;
    struct sample_type types[MAX_TYPES];
    size_t type_count;
    size_t default_type;
    struct {
        size_t type;
        int64_t factor; /* 0 if no type has the role */
    } roles[ROLES];
    struct sink_track *thread;
    ARRAY(uint64_t) locations;
    uint64_t live_blocks;
    uint64_t negative_samples;
};

/* There is no magic number: the head must be fields of a profile, and one a sample type. */
static bool recognizes(const char *path, const struct file_head *head)
{
    (void)path;
    const uint8_t *bytes = (const uint8_t *)head->bytes;
    struct cursor rest = {bytes, bytes + head->size, false};
    bool has_type = false;
    for (struct proto_field field; proto_next(&rest, &field);) {
        if (field.number == 0 || field.number > LAST_PROFILE_FIELD ||
            (field.type != WIRE_SIZED &&
             (field.type != WIRE_VARINT || field.number <= PROFILE_STRING)))
            return false;
        if (field.number != PROFILE_SAMPLE_TYPE)
            continue;
        for (struct proto_field part; proto_next(&field.bytes, &part); has_type = true)
            if (part.type != WIRE_VARINT || (part.number != TYPE_NAME && part.number != TYPE_UNIT))
                return false;
        if (field.bytes.failed)
            return false;
    }
    return has_type;
}

/* 0 if it is no unit of time. */
static int64_t nanoseconds_in(const char *unit)
{
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    int64_t factor = 1;
    for (size_t index = 0; index < COUNT_OF(units); index++, factor *= 1000)
        if (strcmp(unit, units[index]) == 0)
            return factor;
    return 0;
}

static bool has_role(const struct pprof *pprof, enum role role)
{
    return pprof->roles[role].factor != 0;
}

static void give_role(struct pprof *pprof, size_t index, enum role role)
{
    struct sample_type *type = &pprof->types[index];
    if (has_role(pprof, role))
        return;
    pprof->roles[role].type = index;
    pprof->roles[role].factor = role <= ROLE_WAIT ? nanoseconds_in(type->unit) : 1;
    type->is_read = has_role(pprof, role);
}

/* The type that pprof shows first is read even if its name is unknown, where its place is free. */
static bool choose_types(struct pprof *pprof)
{
    for (size_t index = 0; index < pprof->type_count; index++)
        for (size_t known = 0; known < COUNT_OF(known_types); known++)
            if (strcmp(pprof->types[index].name, known_types[known].name) == 0)
                give_role(pprof, index, known_types[known].role);
    const struct sample_type *first = &pprof->types[pprof->default_type];
    if (first->is_read)
        return false;
    give_role(pprof, pprof->default_type,
              nanoseconds_in(first->unit) != 0    ? ROLE_CPU
              : strcmp(first->unit, "bytes") == 0 ? ROLE_ALLOC_BYTES
                                                  : ROLE_SAMPLES);
    return first->is_read;
}

static void list_types(const struct pprof *pprof, FILE *out, const char *opening, bool are_read)
{
    static const char *const measures[ROLES] = {"cpu",         "wait",   "samples",       "alloc",
                                                "allocations", "leaked", "leaked objects"};
    for (size_t index = 0; index < pprof->type_count; index++) {
        if (pprof->types[index].is_read != are_read)
            continue;
        fprintf(out, "%s%s", opening, pprof->types[index].name);
        for (enum role role = 0; role < ROLES; role++)
            if (has_role(pprof, role) && pprof->roles[role].type == index &&
                strcmp(pprof->types[index].name, measures[role]) != 0)
                fprintf(out, " as %s", measures[role]);
        opening = ", ";
    }
}

static void report_types(const struct pprof *pprof, bool has_guessed)
{
    uint64_t left_out = 0;
    for (size_t index = 0; index < pprof->type_count; index++)
        left_out += !pprof->types[index].is_read;
    if (left_out == 0 && !has_guessed)
        return;
    char *message = NULL;
    size_t size = 0;
    FILE *out = memory_checked(open_memstream(&message, &size));
    list_types(pprof, out, "of its sample types, read ", true);
    list_types(pprof, out, "; left out ", false);
    fclose(out);
    sink_diagnostic(pprof->tables.sink, "sample_types", left_out + has_guessed, message);
    free(message);
}

/* NULL, or what is wrong. */
static const char *read_types(struct pprof *pprof)
{
    const char *wanted = NULL;
    struct cursor rest = pprof->whole;
    for (struct proto_field field; proto_next(&rest, &field);) {
        uint64_t parts[TYPE_UNIT + 1];
        if (field.number == PROFILE_DEFAULT_TYPE)
            wanted = pprof_string(&pprof->tables, field.value);
        if (field.number != PROFILE_SAMPLE_TYPE)
            continue;
        if (pprof->type_count == MAX_TYPES)
            return "it has more than 64 sample types";
        const bool is_sound = proto_numbers(field.bytes, parts, COUNT_OF(parts));
        struct sample_type *type = &pprof->types[pprof->type_count++];
        type->name = pprof_string(&pprof->tables, parts[TYPE_NAME]);
        type->unit = pprof_string(&pprof->tables, parts[TYPE_UNIT]);
        if (!is_sound || type->name == NULL || type->unit == NULL)
            return "a sample type has no name or no unit; the file may be cut short";
    }
    if (pprof->type_count == 0)
        return "it has no sample types";
    pprof->default_type = pprof->type_count - 1;
    for (size_t index = 0; wanted != NULL && index < pprof->type_count; index++)
        if (strcmp(pprof->types[index].name, wanted) == 0)
            pprof->default_type = index;
    return NULL;
}

static void charge_time(struct pprof *pprof, uint32_t stack, const int64_t amounts[ROLES])
{
    struct sink *sink = pprof->tables.sink;
    const uint32_t upid = sink_track_upid(pprof->thread);
    const int64_t cpu = has_role(pprof, ROLE_CPU) ? amounts[ROLE_CPU] : SINK_UNKNOWN;
    if (amounts[ROLE_CPU] > 0 || amounts[ROLE_SAMPLES] > 0)
        sink_stack_total(sink, upid,
                         &(struct sink_weight){stack, SINK_RUNNING, cpu, amounts[ROLE_SAMPLES]});
    if (amounts[ROLE_WAIT] > 0)
        sink_stack_total(sink, upid,
                         &(struct sink_weight){stack, SINK_WAITING, amounts[ROLE_WAIT], 0});
}

/* What is in use is a part of what was allocated, so it must not count as allocated again. */
static void charge_heap(struct pprof *pprof, uint32_t stack, const int64_t amounts[ROLES])
{
    if (amounts[ROLE_ALLOC_BYTES] == 0 && amounts[ROLE_LIVE_BYTES] == 0 &&
        amounts[ROLE_ALLOC_COUNT] == 0)
        return;
    struct sink *sink = pprof->tables.sink;
    struct sink_block block = {.heap = sink_name(sink, "heap", strlen("heap")),
                               .size = (uint64_t)amounts[ROLE_ALLOC_BYTES]};
    if (amounts[ROLE_ALLOC_BYTES] > 0 || amounts[ROLE_ALLOC_COUNT] > 0)
        sink_alloc_from(pprof->thread, &block,
                        &(struct sink_origin){stack, true, amounts[ROLE_ALLOC_COUNT]});
    if (amounts[ROLE_LIVE_BYTES] == 0)
        return;
    block.address = ++pprof->live_blocks;
    block.size = (uint64_t)amounts[ROLE_LIVE_BYTES];
    sink_earlier_sample(sink, sink_track_upid(pprof->thread), &block,
                        &(struct sink_origin){stack, true, amounts[ROLE_LIVE_COUNT]});
}

/* NULL, or what is wrong. */
static const char *take_sample(struct pprof *pprof, struct cursor sample)
{
    int64_t values[MAX_TYPES] = {0};
    size_t count = 0;
    pprof->locations.count = 0;
    for (struct proto_field field; proto_next(&sample, &field);
         sample.failed |= field.bytes.failed) {
        while (field.number == SAMPLE_LOCATIONS && !cursor_done(&field.bytes))
            ARRAY_PUSH(&pprof->locations, cursor_varint(&field.bytes));
        while (field.number == SAMPLE_VALUES && !cursor_done(&field.bytes))
            values[count++ % MAX_TYPES] = (int64_t)cursor_varint(&field.bytes);
    }
    if (sample.failed || count != pprof->type_count)
        return "a sample is damaged, or lacks a value for each sample type";
    int64_t amounts[ROLES];
    for (enum role role = 0; role < ROLES; role++) {
        if (__builtin_mul_overflow(values[pprof->roles[role].type], pprof->roles[role].factor,
                                   &amounts[role]))
            return "a sample's time is out of range";
        if (amounts[role] < 0) {
            pprof->negative_samples++;
            return NULL;
        }
    }
    uint32_t stack = 0;
    while (pprof->locations.count > 0)
        if (!pprof_call(&pprof->tables, &stack, pprof->locations.items[--pprof->locations.count]))
            return "a sample's location, function or name is missing or damaged";
    charge_time(pprof, stack, amounts);
    charge_heap(pprof, stack, amounts);
    return NULL;
}

/* These two give NULL, or what is wrong at `*place`. */
static const char *read_tables(struct pprof *pprof, const uint8_t **place)
{
    struct cursor rest = pprof->whole;
    for (struct proto_field field; proto_next(&rest, &field); *place = rest.at)
        if (!pprof_tables_add(&pprof->tables, &field))
            return "an entry of a table is damaged, or repeats an id";
    if (rest.failed)
        return "a field is damaged or cut short";
    *place = pprof->whole.at;
    return read_types(pprof);
}

static const char *read_samples(struct pprof *pprof, const struct read_progress *progress,
                                uint64_t file_bytes, const uint8_t **place)
{
    struct sink *sink = pprof->tables.sink;
    report_types(pprof, choose_types(pprof));
    pprof->thread = sink_untimed_thread_begin(sink, "pprof");
    const char *fault = NULL;
    struct cursor rest = pprof->whole;
    uint64_t count = 0;
    for (struct proto_field field; proto_next(&rest, &field); *place = rest.at)
        if (field.number == PROFILE_SAMPLE && ((fault = take_sample(pprof, field.bytes)) != NULL ||
                                               (++count % SAMPLES_PER_REPORT == 0 &&
                                                !progress->report(progress->context, file_bytes))))
            break;
    sink_thread_end(pprof->thread, SINK_UNKNOWN, false);
    if (pprof->negative_samples > 0)
        sink_diagnostic(sink, "negative_samples", pprof->negative_samples,
                        "left out samples with negative values; compare two profiles with diff");
    return fault;
}

static bool read_file(const char *path, struct sink *sink, struct symbols *symbols,
                      const struct read_progress *progress, struct error *error)
{
    struct stream *stream = stream_open(path, error);
    if (stream == NULL)
        return false;
    const size_t limit = (size_t)MAX_PROFILE_MIB << 20;
    uint8_t *bytes = NULL;
    size_t size = 0;
    for (size_t room = BLOCK_SIZE; size <= limit; room = 2 * room > limit ? limit + 1 : 2 * room) {
        bytes = memory_resize(bytes, room, 1);
        size += stream_read(stream, bytes + size, room - size);
        if (size < room)
            break;
    }
    const uint64_t file_bytes = stream_position(stream);
    bool is_whole = stream_close(stream, error);
    if (size > limit)
        is_whole = error_set(error, "%s: a pprof profile may have %d MiB", path, MAX_PROFILE_MIB);

    struct pprof pprof = {.tables = {.sink = sink, .symbols = symbols},
                          .whole = {bytes, bytes + size, false}};
    const uint8_t *place = bytes;
    const char *fault = is_whole ? read_tables(&pprof, &place) : NULL;
    if (is_whole && fault == NULL)
        fault = read_samples(&pprof, progress, file_bytes, &place);
    if (fault != NULL)
        is_whole = error_set(error, "%s: byte %td of the profile: %s", path, place - bytes, fault);
    pprof_tables_free(&pprof.tables);
    ARRAY_FREE(&pprof.locations);
    free(bytes);
    return is_whole;
}

const struct input_format pprof_format = {
    .name = "pprof", .recognizes = recognizes, .probe = sampled_probe, .read = read_file};

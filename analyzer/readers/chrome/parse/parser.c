#include "analyzer/readers/chrome/parse/parser.h"

#include "analyzer/base/memory.h"
#include "analyzer/readers/chrome/parse/loose.h"
#include "analyzer/readers/chrome/parse/strict.h"
#include "analyzer/readers/chrome/sorter.h"

struct parser {
    struct stretch *stretch;
    enum flaw cause; /* if the event cannot be read */
    byte_array decoded;
    struct members members;
};

static struct damaged_text place_at(struct stretch *stretch, size_t at)
{
    return (struct damaged_text){stretch->text, at, stretch->offset, stretch->is_last,
                                 &stretch->batch.facts};
}

static bool has_oversized_fields(const struct fields *fields)
{
    size_t size = 0;
    for (enum field field = 0; field < FIELD_DETAIL; field++)
        size += fields_have(fields, field) ? fields->values[field].size : 0;
    return size > CHROME_MAX_VALUES;
}

/* False if the object is not to be recorded. */
static bool vet_event(struct parser *parser, size_t start, size_t end)
{
    struct stretch *stretch = parser->stretch;
    if (stretch->damage.is_lost && !fields_have(&parser->members.fields, FIELD_PHASE)) {
        const struct damaged_text place = place_at(stretch, start);
        damage_skip_object(&stretch->damage, &place, end);
        return false;
    }
    stretch->damage = (struct damage){0};
    const bool is_oversized =
        end - start > CHROME_MAX_EVENT || has_oversized_fields(&parser->members.fields);
    if (is_oversized || parser->members.lacks_arguments)
        facts_note(&stretch->batch.facts, is_oversized ? FLAW_TOO_LARGE : FLAW_LARGE_ARGUMENTS,
                   parser->members.fields.offset);
    return !is_oversized;
}

/* Goes past the object at `consumed`, whose members have been read. */
static inline void take_object(struct parser *parser, size_t size)
{
    struct stretch *stretch = parser->stretch;
    struct members *members = &parser->members;
    const size_t start = stretch->consumed;
    stretch->consumed += size;
    const bool is_usual =
        !stretch->damage.is_lost && !members->lacks_arguments && size <= CHROME_MAX_VALUES;
    if (members->has_any && (is_usual || vet_event(parser, start, start + size)))
        fields_record(&members->fields, &stretch->batch);
}

/* These two parse the one event at `consumed`. */
static bool parse_sound_event(struct parser *parser)
{
    const struct stretch *stretch = parser->stretch;
    members_reset(&parser->members, stretch->offset + stretch->consumed);
    const size_t size = strict_parse(&parser->members, slice_from(stretch->text, stretch->consumed),
                                     &parser->decoded);
    if (size > 0)
        take_object(parser, size);
    return size > 0;
}

/* Its repairs count only if it is read to its end. */
static enum loose_status parse_loose_event(struct parser *parser)
{
    struct stretch *stretch = parser->stretch;
    const uint64_t offset = stretch->offset + stretch->consumed;
    struct facts repairs = {0};
    struct loose loose = {
        .handler = &members_handler, .context = &parser->members, .repairs = &repairs};
    members_reset(&parser->members, offset);
    const enum loose_status status =
        loose_parse(&loose, slice_from(stretch->text, stretch->consumed), offset, stretch->is_last);
    if (status == LOOSE_WHOLE)
        take_object(parser, loose.at);
    if (status == LOOSE_STOPPED)
        stretch->ending = STRETCH_AT_DOCUMENT;
    if (status == LOOSE_WHOLE && !stretch->damage.is_lost)
        facts_add_flaws(&stretch->batch.facts, &repairs);
    loose_free(&loose);
    return status;
}

static size_t skip_separators(struct slice text, size_t at)
{
    while (at < text.size && (text.bytes[at] == ',' || json_is_space(text.bytes[at])))
        at++;
    return text.size - json_without_mark(slice_from(text, at)).size;
}

/* An event that is open at the file's end was not cut there, if it has taken in others. */
static bool has_later_events(struct slice text)
{
    const struct slice phase = SLICE("\"ph\"");
    const struct slice after_phase = slice_after(text, phase);
    return slice_contains(after_phase, phase) ||
           slice_contains(slice_after(text, SLICE("\n{")), phase);
}

/* Goes past an object, or sets `cause`. False if it takes more text. */
static bool parse_object(struct parser *parser)
{
    const struct stretch *stretch = parser->stretch;
    if (parse_sound_event(parser))
        return true;
    const struct slice rest = slice_from(stretch->text, stretch->consumed);
    const enum loose_status status = parse_loose_event(parser);
    const bool is_open = status == LOOSE_GOES_ON;
    parser->cause = status == LOOSE_TOO_DEEP ? FLAW_TOO_DEEP : FLAW_MALFORMED;
    if (is_open && rest.size > CHROME_MAX_EVENT)
        parser->cause = FLAW_TOO_LARGE;
    return !is_open || rest.size > CHROME_MAX_EVENT || (stretch->is_last && has_later_events(rest));
}

/* An array of events need not be closed before `cat` adds the next. */
static bool starts_array_of_events(const struct stretch *stretch, size_t at)
{
    const struct slice text = stretch->text;
    const size_t next = json_skip_space(text, at + 1);
    const bool is_first_of_list = stretch->may_be_list && json_skip_space(text, 0) == at;
    return text.bytes[at] == '[' &&
           (next == text.size || text.bytes[next] == '{' ||
            (text.bytes[next] == ']' && is_first_of_list)) &&
           (!stretch->damage.is_lost || (at > 0 && text.bytes[at - 1] == '\n'));
}

static void parse_all(struct parser *parser)
{
    struct stretch *stretch = parser->stretch;
    const struct slice text = stretch->text;
    while (stretch->ending == STRETCH_OPEN) {
        const size_t start = stretch->consumed = skip_separators(text, stretch->consumed);
        parser->cause = FLAW_STRAY_TEXT;
        if (start == text.size || (text.bytes[start] == '{' && !parse_object(parser)))
            return;
        if (stretch->consumed > start || stretch->ending != STRETCH_OPEN)
            continue;
        const struct damaged_text place = place_at(stretch, start);
        if (text.bytes[start] == ']' && !stretch->is_bare &&
            (!stretch->damage.is_lost || damage_ends_events(&stretch->damage, &place)))
            stretch->ending = STRETCH_CLOSED;
        else if (starts_array_of_events(stretch, start))
            stretch->ending = STRETCH_AT_DOCUMENT;
        else
            stretch->consumed = damage_skip(&stretch->damage, &place, parser->cause);
    }
}

void stretch_parse(struct stretch *stretch)
{
    struct parser parser = {.stretch = stretch, .members.text = stretch->text};
    /* Records are about as large as their text, and growing would clear and copy them. */
    const size_t room = stretch->text.size + stretch->text.size / 4 + 1;
    stretch->batch.whole = (byte_array){memory_resize(NULL, room, 1), 0, room};
    parse_all(&parser);
    members_free(&parser.members);
    ARRAY_FREE(&parser.decoded);
    events_sort(&stretch->batch.whole, ORDER_LONGER_FIRST);
    events_sort(&stretch->batch.halves, ORDER_FOR_PAIRING);
    events_sort(&stretch->batch.sampled, ORDER_BY_THREAD);
}

void stretch_free(struct stretch *stretch)
{
    ARRAY_FREE(&stretch->batch.whole);
    ARRAY_FREE(&stretch->batch.halves);
    ARRAY_FREE(&stretch->batch.sampled);
    facts_free(&stretch->batch.facts);
}

#include "analyzer/readers/chrome/parse/damage.h"

#include "analyzer/readers/chrome/parse/json.h"

static bool has_at(struct slice text, size_t at, struct slice part)
{
    return slice_starts_with(slice_from(text, at), part);
}

static bool ends_events(const struct damage *damage, const struct damaged_text *place, size_t at)
{
    const struct slice text = place->text;
    at = json_skip_space(text, at + 1);
    if (has_at(text, at, SLICE(","))) {
        at = json_skip_space(text, at + 1);
        return has_at(text, at, damage->open_arrays == 0 ? SLICE("\"") : JSON_ORIGIN_KEY);
    }
    if (has_at(text, at, SLICE("}")))
        at = json_skip_space(text, at + 1);
    if (at == text.size)
        return place->is_last;
    return damage->open_arrays == 0 && (text.bytes[at] == '{' || text.bytes[at] == '[');
}

bool damage_ends_events(const struct damage *damage, const struct damaged_text *place)
{
    return ends_events(damage, place, place->at);
}

/* An object in an event's arguments seldom starts a line, and then seldom with such a key. */
static bool starts_line_as_event(const struct damaged_text *place)
{
    static const char *const starts[] = {"{\"name\"", "{\"cat\"", "{\"ph\"",  "{\"ts\"",
                                         "{\"pid\"",  "{\"tid\"", "{\"args\""};
    if (place->at == 0 || place->text.bytes[place->at - 1] != '\n')
        return false;
    for (size_t index = 0; index < COUNT_OF(starts); index++)
        if (has_at(place->text, place->at, (struct slice){starts[index], strlen(starts[index])}))
            return true;
    return false;
}

static bool is_phase_key(struct slice text, size_t at)
{
    return has_at(text, at, SLICE("\"ph\"")) || has_at(text, at, SLICE("'ph'")) ||
           has_at(text, at, SLICE("{ph:")) || has_at(text, at, SLICE(",ph:"));
}

size_t damage_skip(struct damage *damage, const struct damaged_text *place, enum flaw cause)
{
    const struct slice text = place->text;
    const uint64_t offset = place->offset + place->at;
    if (!damage->is_lost || starts_line_as_event(place)) {
        facts_note(place->facts, cause, offset);
        *damage = (struct damage){.is_lost = true, .awaits_phase = cause != FLAW_STRAY_TEXT};
    }
    size_t at = place->at;
    for (bool after_end = false; at < text.size; at++) {
        const char byte = text.bytes[at];
        if (at > place->at && byte == '{' &&
            (after_end || has_at(text, at + 1, JSON_EVENTS_KEY) ||
             has_at(text, at + 1, SLICE("\"ph\""))))
            break;
        if (after_end && byte == ']' && ends_events(damage, place, at))
            break;
        if (at > place->at && byte == '[' && text.bytes[at - 1] == '\n')
            break;
        if (byte == '[')
            damage->open_arrays++;
        else if (byte == ']' && damage->open_arrays > 0)
            damage->open_arrays--;
        if (is_phase_key(text, at)) {
            if (!damage->awaits_phase)
                facts_note(place->facts, cause == FLAW_STRAY_TEXT ? FLAW_MALFORMED : cause, offset);
            damage->awaits_phase = false;
        }
        after_end = byte == '}' || byte == ',' || (uint8_t)byte < ' ' ||
                    ((after_end || cause == FLAW_STRAY_TEXT) && byte == ' ');
    }
    return at;
}

void damage_skip_object(struct damage *damage, const struct damaged_text *place, size_t end)
{
    const struct slice object = {place->text.bytes + place->at, end - place->at};
    if (starts_line_as_event(place) || (damage->open_arrays == 0 && !damage->awaits_phase &&
                                        slice_contains(object, SLICE("\"ts\""))))
        facts_note(place->facts, FLAW_INVALID, place->offset + place->at);
}

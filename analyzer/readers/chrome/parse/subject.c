#include "analyzer/readers/chrome/parse/subject.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/stream.h"
#include "analyzer/model/export_mark.h"
#include "analyzer/readers/chrome/arguments.h"
#include "analyzer/readers/chrome/parse/envelope.h"
#include "analyzer/readers/chrome/parse/parser.h"

enum {
    HEAD_BYTES = 32 << 10,
    TAIL_BYTES = 256,
};

/* `origin` is set if it comes before the events. */
static bool read_first_events(struct slice head, struct profile_subject *subject, int64_t *origin)
{
    struct envelope envelope = {0};
    struct stretch stretch = {.text = slice_from(head, envelope_feed(&envelope, head, true))};
    envelope_free(&envelope);
    *origin = envelope.origin;
    subject->is_cut = envelope.is_object; /* a bare array has no origin to lose */
    if (!envelope.has_events)
        return false;
    stretch_parse(&stretch);
    const struct facts *facts = &stretch.batch.facts;
    bool is_told = facts->lifetimes.count > 0;
    if (is_told) {
        const struct interned_text *pid = &facts->pids.texts.items[0];
        is_told = id_of((struct slice){pid->text, pid->size}, &subject->pid);
        subject->time = facts->lifetimes.items[0].first;
    }
    stretch_free(&stretch);
    return is_told;
}

/* The profile of a killed clang is padded with blanks. */
static struct slice last_text(const char *buffer, size_t size)
{
    while (size > 0 && json_is_space(buffer[size - 1]))
        size--;
    return slice_from((struct slice){buffer, size}, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
}

/* `buffer` holds `size` bytes that were just read. */
static struct slice read_tail(struct stream *stream, char *buffer, size_t size)
{
    while (size == HEAD_BYTES) {
        const struct slice kept = last_text(buffer, size);
        memmove(buffer, kept.bytes, kept.size);
        size = kept.size + stream_read(stream, buffer + kept.size, HEAD_BYTES - kept.size);
    }
    return last_text(buffer, size);
}

/* LLVM writes it last. 0 if it is not there, or not whole. */
static int64_t origin_in(struct slice tail)
{
    const struct slice key = JSON_ORIGIN_KEY;
    const char *found = memmem(tail.bytes, tail.size, key.bytes, key.size);
    if (found == NULL)
        return 0;
    struct envelope envelope = {.is_lost = true}; /* so it resumes at the key */
    envelope_feed(&envelope, slice_from(tail, (size_t)(found - tail.bytes)), true);
    envelope_free(&envelope);
    return envelope.origin;
}

/* Whether the array of events is seen to end. */
static bool is_closed(struct slice tail)
{
    char before = '\0';
    for (size_t at = 0; at < tail.size; at++) {
        if (before == ']' && (tail.bytes[at] == '}' || tail.bytes[at] == ','))
            return true;
        if (!json_is_space(tail.bytes[at]))
            before = tail.bytes[at];
    }
    return false;
}

bool trace_identify(const char *path, struct profile_subject *subject)
{
    struct error error; /* the reader will report it */
    struct stream *stream = stream_open(path, &error);
    if (stream == NULL)
        return false;
    char *buffer = memory_resize(NULL, HEAD_BYTES, 1);
    const size_t size = stream_read(stream, buffer, HEAD_BYTES);
    int64_t origin = 0;
    const bool is_told = read_first_events((struct slice){buffer, size}, subject, &origin);
    subject->clock = PROFILE_CLOCK_UNKNOWN;
    subject->is_export =
        slice_starts_with((struct slice){buffer, size}, SLICE(CHROME_EXPORT_START));
    if (is_told && origin == 0) {
        const struct slice tail = read_tail(stream, buffer, size);
        origin = origin_in(tail);
        subject->is_cut &= !is_closed(tail);
    }
    if (origin != 0)
        *subject = (struct profile_subject){
            .pid = subject->pid, .time = origin, .clock = PROFILE_CLOCK_WALL};
    free(buffer);
    stream_close(stream, &error);
    return is_told;
}

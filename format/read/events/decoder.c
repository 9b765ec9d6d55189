#include "format/read/events/decoder.h"

#include <stdlib.h>
#include <string.h>

static struct cursor *part(struct decoder *decoder, enum part_id id)
{
    return &decoder->loaded.parts[id];
}

bool decoder_read_names(struct decoder *decoder, struct texts *texts)
{
    struct cursor *names = part(decoder, PART_NAMES);
    decoder->names.count = 0;
    bool has_memory = LIST_ADD(decoder->names, 0);
    while (has_memory && !cursor_done(names)) {
        const uint64_t size = cursor_varint(names);
        const char *text = cursor_text(names, size);
        if (names->failed)
            return false;
        const uint32_t number = texts_number(texts, text, size);
        has_memory = LIST_ADD(decoder->names, number);
    }
    texts->failed = texts->failed || !has_memory;
    return !texts->failed;
}

static bool set_name(const struct decoder *decoder, uint64_t index, struct trace_event *event)
{
    if (index >= decoder->names.count)
        return false;
    event->name = decoder->names.items[index];
    return true;
}

static bool read_open_span(struct decoder *decoder, struct cursor *state, struct trace_event *event)
{
    *event = (struct trace_event){.type = TRACE_BEGIN};
    const bool named = set_name(decoder, cursor_varint(state), event);
    const uint64_t age = cursor_varint(state);
    event->time = (int64_t)((decoder->first_tick - age) * TICK_NS);
    /* Kind 0 is no kind of event, so its values are free. */
    return named && age <= decoder->first_tick &&
           cursor_record(state, decoder->values[RECORD_NONE], &event->record);
}

bool decoder_start(struct decoder *decoder, const struct chunk_header *header, struct texts *texts)
{
    if (decoder->values == NULL)
        decoder->values = malloc(RECORD_EVENT_KINDS * sizeof decoder->values[0]);
    texts->failed = texts->failed || decoder->values == NULL;
    decoder->events_left = header->event_count;
    decoder->first_tick = decoder->tick = header->first_tick;
    decoder->last_tick = header->last_tick;
    decoder->address = 0;
    model_clear(&decoder->blocks);
    decoder->kinds_used = 0;
    const struct cursor *ops = part(decoder, PART_OPS);
    const struct cursor *times = part(decoder, PART_TIMES);
    if (texts->failed || ops->end - ops->at != header->event_count ||
        times->end - times->at != header->event_count || !decoder_read_names(decoder, texts))
        return false;

    struct cursor *state = part(decoder, PART_STATE);
    const uint64_t serial = cursor_varint(state);
    const uint64_t depth = cursor_varint(state);
    if (state->failed || serial > UINT32_MAX || depth > (serial == 0 ? 0 : MAX_DEPTH))
        return false;
    decoder->thread_serial = (uint32_t)serial;
    decoder->depth = (uint32_t)depth;
    struct cursor ahead = *state;
    struct trace_event unused;
    for (uint64_t i = 0; i < depth; i++) {
        if (!read_open_span(decoder, &ahead, &unused))
            return false;
    }
    return true;
}

void decoder_next_open_span(struct decoder *decoder, struct trace_event *event)
{
    read_open_span(decoder, part(decoder, PART_STATE), event);
}

static bool read_name(struct decoder *decoder, struct trace_event *event)
{
    struct cursor *references = part(decoder, PART_NAME_REFS);
    return set_name(decoder, cursor_varint(references), event) && !references->failed;
}

static bool read_record(struct decoder *decoder, struct trace_event *event)
{
    const uint8_t kind = cursor_byte(part(decoder, PART_VALUES));
    if (kind == RECORD_NONE || kind >= RECORD_EVENT_KINDS)
        return false;
    if ((decoder->kinds_used >> kind & 1) == 0)
        memset(decoder->values[kind], 0, sizeof decoder->values[kind]);
    decoder->kinds_used |= (uint64_t)1 << kind;
    return cursor_split_record(part(decoder, PART_VALUES), part(decoder, PART_TEXTS), kind,
                               decoder->values[kind], &event->record);
}

static bool read_address(struct decoder *decoder, struct trace_event *event)
{
    struct cursor *addresses = part(decoder, PART_ADDRESSES);
    event->address = decoder->address = cursor_difference(addresses, decoder->address);
    return !addresses->failed;
}

static bool read_operands(struct decoder *decoder, uint8_t op, struct trace_event *event)
{
    switch (op) {
    case OP_BEGIN:
        event->type = TRACE_BEGIN;
        return read_name(decoder, event);
    case OP_RECORD:
    case OP_BEGIN_RECORD:
        event->type = op == OP_RECORD ? TRACE_RECORD : TRACE_BEGIN;
        return read_name(decoder, event) && read_record(decoder, event);
    case OP_END_RECORD:
        event->type = TRACE_END;
        return read_record(decoder, event);
    case OP_ALLOC:
        event->type = TRACE_ALLOC;
        event->size = cursor_varint(part(decoder, PART_SIZES));
        event->stack = (uint32_t)cursor_varint(part(decoder, PART_STACKS));
        return read_name(decoder, event) && read_address(decoder, event) &&
               !part(decoder, PART_SIZES)->failed && !part(decoder, PART_STACKS)->failed;
    case OP_FREE:
        event->type = TRACE_FREE;
        return read_name(decoder, event) && read_address(decoder, event);
    default:
        return op <= OP_FREE_OLD &&
               block_decode(&decoder->blocks, decoder->loaded.parts, op, event);
    }
}

bool decoder_next(struct decoder *decoder, struct trace_event *event)
{
    /* decoder_start() has checked that both have a byte for each event. */
    const uint8_t op = *part(decoder, PART_OPS)->at++;
    uint64_t delta = *part(decoder, PART_TIMES)->at++;
    decoder->events_left--;
    if (delta == LONG_TIME) {
        const uint64_t rest = cursor_varint(part(decoder, PART_LONG_TIMES));
        if (rest >= MAX_TICKS || part(decoder, PART_LONG_TIMES)->failed)
            return false;
        delta += rest;
    }
    decoder->tick += delta;
    if (decoder->tick > decoder->last_tick)
        return false;

    *event = (struct trace_event){.type = op == OP_END ? TRACE_END : TRACE_BEGIN,
                                  .time = (int64_t)(decoder->tick * TICK_NS)};
    if (op >= OP_FIRST_NAMED_BEGIN)
        return set_name(decoder, op - OP_FIRST_NAMED_BEGIN, event);
    return op == OP_END || read_operands(decoder, op, event);
}

void decoder_release(struct decoder *decoder)
{
    free(decoder->loaded.bytes.items);
    free(decoder->names.items);
    free(decoder->values);
    model_release(&decoder->blocks);
    *decoder = (struct decoder){0};
}

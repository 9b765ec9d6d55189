/* Walks the fields of a protocol buffer. */
#ifndef ANALYZER_READERS_SAMPLED_PROTOBUF_H
#define ANALYZER_READERS_SAMPLED_PROTOBUF_H

#include "format/read/cursor.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2,
    WIRE_FIXED32 = 5,
};

struct proto_field {
    uint64_t number;
    enum wire_type type;
    uint64_t value;      /* of a varint, or else 0 */
    struct cursor bytes; /* so a repeated number is read alike whether it is packed or not */
};

/* False at the message's end, and where it is damaged, which sets `failed`. */
static inline bool proto_next(struct cursor *message, struct proto_field *field)
{
    if (cursor_done(message) || message->failed)
        return false;
    const uint64_t tag = cursor_varint(message);
    *field = (struct proto_field){.number = tag >> 3, .type = tag & 7, .bytes.at = message->at};
    if (field->type == WIRE_VARINT) {
        field->value = cursor_varint(message);
    } else {
        const uint64_t size = field->type == WIRE_SIZED     ? cursor_varint(message)
                              : field->type == WIRE_FIXED64 ? sizeof(uint64_t)
                              : field->type == WIRE_FIXED32 ? sizeof(uint32_t)
                                                            : UINT64_MAX;
        field->bytes.at = message->at;
        message->failed |= size > (uint64_t)(message->end - message->at);
        message->at += message->failed ? 0 : size;
    }
    field->bytes.end = message->at;
    return !message->failed;
}

/* The varints among a message's first `count` field numbers; 0 for one that is absent. */
static inline bool proto_numbers(struct cursor message, uint64_t *values, size_t count)
{
    for (size_t number = 0; number < count; number++)
        values[number] = 0;
    for (struct proto_field field; proto_next(&message, &field);)
        if (field.number < count)
            values[field.number] = field.value;
    return !message.failed;
}

#endif

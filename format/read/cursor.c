#include "format/read/cursor.h"

#include "format/buffer.h"

#include <string.h>

const char *cursor_text(struct cursor *cursor, uint64_t size)
{
    if (size == 0)
        return "";
    if (size > RECORD_MAX_TEXT || size > (size_t)(cursor->end - cursor->at)) {
        cursor->failed = true;
        return NULL;
    }
    cursor->at += size;
    return (const char *)cursor->at - size;
}

bool cursor_split_record(struct cursor *cursor, struct cursor *texts, uint8_t kind,
                         int64_t values[RECORD_MAX_VALUES], struct record *record)
{
    const uint8_t shape = cursor_byte(cursor);
    *record = (struct record){.kind = kind,
                              .value_count = shape & (RECORD_CUT_BIT - 1),
                              .cut = (shape & RECORD_CUT_BIT) != 0,
                              .values = values};
    if (record->value_count > RECORD_MAX_VALUES)
        return false;
    for (unsigned i = 0; i < record->value_count; i++)
        values[i] = (int64_t)cursor_difference(cursor, (uint64_t)values[i]);
    const uint64_t size = cursor_varint(cursor);
    record->text = cursor_text(texts, size);
    record->text_size = (uint32_t)size;
    return !cursor->failed && !texts->failed;
}

bool cursor_record(struct cursor *cursor, int64_t values[RECORD_MAX_VALUES], struct record *record)
{
    const uint8_t kind = cursor_byte(cursor);
    if (kind == RECORD_NONE) {
        *record = (struct record){0};
        return !cursor->failed;
    }
    memset(values, 0, RECORD_MAX_VALUES * sizeof values[0]);
    return cursor_split_record(cursor, cursor, kind, values, record);
}

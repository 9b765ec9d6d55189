#include "format/buffer.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_CAPACITY = 64 << 10
};

void *pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void pages_unmap(void *pages, size_t size)
{
    if (pages != NULL)
        munmap(pages, size);
}

bool buffer_grow(struct buffer *buffer, size_t more)
{
    size_t capacity = buffer->capacity == 0 ? FIRST_CAPACITY : buffer->capacity;
    while (capacity - buffer->size < more)
        capacity *= 2;
    uint8_t *bytes = pages_map(capacity);
    if (bytes == NULL) {
        buffer->failed = true;
        return false;
    }
    if (buffer->size > 0)
        memcpy(bytes, buffer->bytes, buffer->size);
    pages_unmap(buffer->bytes, buffer->capacity);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void buffer_release(struct buffer *buffer)
{
    pages_unmap(buffer->bytes, buffer->capacity);
    *buffer = (struct buffer){0};
}

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size > 0 && buffer_reserve(buffer, size)) {
        memcpy(buffer->bytes + buffer->size, bytes, size);
        buffer->size += size;
    }
}

void buffer_put_split_record(struct buffer *values, struct buffer *texts,
                             int64_t previous[RECORD_MAX_VALUES], const struct record *record)
{
    buffer_put_byte(values, record->kind);
    buffer_put_byte(values, (uint8_t)(record->value_count | (record->cut ? RECORD_CUT_BIT : 0)));
    for (unsigned i = 0; i < record->value_count; i++) {
        buffer_put_difference(values, (uint64_t)record->values[i], (uint64_t)previous[i]);
        previous[i] = record->values[i];
    }
    buffer_put_varint(values, record->text_size);
    buffer_put(texts, record->text, record->text_size);
}

void buffer_put_record(struct buffer *buffer, const struct record *record)
{
    int64_t zeros[RECORD_MAX_VALUES] = {0};
    buffer_put_split_record(buffer, buffer, zeros, record);
}

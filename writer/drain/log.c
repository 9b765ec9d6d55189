#include "writer/drain/log.h"

#include <string.h>

enum {
    KEPT_BYTES = 16 << 10
};

struct logged_name {
    const char *text;
    uint32_t size;
};

static uint64_t used_words(const struct ring_file *file, uint32_t segment)
{
    if (segment >= file->counts[REGION_LOG])
        return 0;
    /* Acquire: pairs with the release store in definitions_append(). */
    const uint64_t used =
        atomic_load_explicit(&file->front->header.log[segment].used_words, memory_order_acquire);
    return used <= segment_words(segment) ? used : 0;
}

static uint64_t *words_of(const struct ring_file *file, uint32_t segment)
{
    return file->segments[REGION_LOG][segment].mapping;
}

bool log_next(const struct ring_file *file, struct log_cursor *cursor, struct record *record,
              struct record_storage *storage)
{
    /* The next segment first: once it is in use, this one's length is final. */
    const bool is_full = used_words(file, cursor->segment + 1) > 0;
    if (is_full && cursor->position == used_words(file, cursor->segment))
        *cursor = (struct log_cursor){cursor->segment + 1, 0};
    const struct ring_span words = {words_of(file, cursor->segment), UINT64_MAX};
    return ring_get_record(words, &cursor->position, used_words(file, cursor->segment), record,
                           storage);
}

void log_names_catch_up(struct log_names *names, const struct ring_file *file,
                        struct record_storage *storage)
{
    struct log_cursor *cursor = &names->indexed;
    for (struct record record; log_next(file, cursor, &record, storage);) {
        const uint64_t id = (uint64_t)record_value(&record, 0, -1);
        if (record.kind != RECORD_NAME || id >= NAME_UNKNOWN ||
            !buffer_extend(&names->by_id, (id + 1) * sizeof(struct logged_name)))
            continue;
        const uint64_t *text =
            words_of(file, cursor->segment) + cursor->position - (record.text_size + 7) / 8;
        ((struct logged_name *)names->by_id.bytes)[id] =
            (struct logged_name){(const char *)text, record.text_size};
    }
}

void log_names_clear(struct log_names *names)
{
    if (names->by_id.size > KEPT_BYTES)
        buffer_release(&names->by_id);
    else if (names->by_id.size > 0)
        memset(names->by_id.bytes, 0, names->by_id.size);
    buffer_clear(&names->by_id);
    names->indexed = (struct log_cursor){0};
}

void log_names_release(struct log_names *names)
{
    buffer_release(&names->by_id);
    names->indexed = (struct log_cursor){0};
}

const char *log_names_lookup(const void *names, uint32_t name, uint32_t *size)
{
    const struct buffer *by_id = &((const struct log_names *)names)->by_id;
    if (name >= by_id->size / sizeof(struct logged_name))
        return NULL;
    const struct logged_name *found = (const struct logged_name *)by_id->bytes + name;
    *size = found->size;
    return found->text;
}

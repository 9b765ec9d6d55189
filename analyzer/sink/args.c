#include "analyzer/sink/args.h"

#include "analyzer/base/text/utf8.h"

#include <string.h>

enum {
    CACHE_BYTES = 4 << 20,
    CACHE_SETS = 1 << 15,
};

/* Without padding, so that equal arguments are equal bytes. A string's text follows. */
struct packed_arg {
    uint32_t key;
    uint32_t flat_key;
    uint64_t type;
    union {
        int64_t integer;
        double real;
        uint64_t text_size;
    };
};

static void append(packed_args *packed, const void *bytes, size_t size)
{
    ARRAY_RESERVE(packed, packed->count + size);
    if (size > 0)
        memcpy(packed->items + packed->count, bytes, size);
    packed->count += size;
}

void args_pack(packed_args *packed, const struct sink_arg *args, size_t count)
{
    for (const struct sink_arg *arg = args; count > 0; arg++, count--) {
        struct packed_arg head = {.key = arg->key, .flat_key = arg->flat_key, .type = arg->type};
        if (arg->type == SINK_ARG_STRING)
            head.text_size = arg->text_size;
        else if (arg->type == SINK_ARG_REAL)
            head.real = arg->real;
        else if (arg->type != SINK_ARG_NULL)
            head.integer = arg->integer;
        append(packed, &head, sizeof head);
        if (arg->type == SINK_ARG_STRING)
            append(packed, arg->text, arg->text_size);
    }
}

struct place {
    uint32_t key;
    size_t start;
    size_t end;
};

static struct place place_at(const packed_args *packed, size_t start)
{
    struct packed_arg arg;
    memcpy(&arg, packed->items + start, sizeof arg);
    return (struct place){arg.key, start,
                          start + sizeof arg + (arg.type == SINK_ARG_STRING ? arg.text_size : 0)};
}

/* If the key is absent, the place has key 0 and `*count` is the number of arguments. */
static struct place find_key(const packed_args *packed, size_t start, uint32_t key, size_t *count)
{
    for (*count = 0; start < packed->count; ++*count) {
        const struct place place = place_at(packed, start);
        if (place.key == key)
            return place;
        start = place.end;
    }
    return (struct place){0};
}

bool args_set(packed_args *packed, size_t start, const struct sink_arg *arg)
{
    size_t count;
    const struct place old = find_key(packed, start, arg->key, &count);
    if (old.key != 0) {
        memmove(packed->items + old.start, packed->items + old.end, packed->count - old.end);
        packed->count -= old.end - old.start;
    } else if (count >= MAX_SPAN_KEYS) {
        return false;
    }
    args_pack(packed, arg, 1);
    return true;
}

size_t args_adopt(packed_args *packed, const packed_args *source, size_t start, size_t end)
{
    size_t refused = 0;
    while (start < end) {
        const struct place place = place_at(source, start);
        size_t count;
        const bool is_new = find_key(packed, 0, place.key, &count).key == 0;
        if (is_new && count < MAX_SPAN_KEYS)
            append(packed, source->items + start, place.end - start);
        else
            refused += is_new;
        start = place.end;
    }
    return refused;
}

static void write_set(struct store *store, int64_t id, const char *next, const char *end)
{
    while (next < end) {
        struct packed_arg arg;
        memcpy(&arg, next, sizeof arg);
        next += sizeof arg;
        char *text = NULL;
        struct cell value = cell_if(arg.type != SINK_ARG_NULL, arg.integer);
        if (arg.type == SINK_ARG_STRING) {
            text = utf8_clean_copy(next, arg.text_size);
            value = cell_text(text);
            next += arg.text_size;
        } else if (arg.type == SINK_ARG_REAL) {
            value = cell_real(arg.real);
        }
        STORE_RUN(store, "REPLACE INTO _arg VALUES (?, ?, ?, ?, ?)", cell_id(id), cell_id(arg.key),
                  cell_id(arg.flat_key), cell_integer((int64_t)arg.type), value);
        free(text);
    }
}

int64_t args_store(struct arg_sets *sets, struct store *store, packed_args *packed, size_t start)
{
    const size_t size = packed->count - start;
    if (size == 0)
        return 0;
    packed->count = start;
    if (sets->recent.bytes > CACHE_BYTES || sets->recent.texts.count == CACHE_SETS) {
        sets->forgotten_count += (int64_t)sets->recent.texts.count;
        intern_free(&sets->recent);
        sets->recent = (struct intern_table){0};
    }
    const char *bytes = packed->items + start;
    const size_t known_count = sets->recent.texts.count;
    const int64_t id = -sets->forgotten_count - intern(&sets->recent, bytes, size);
    if (sets->recent.texts.count > known_count)
        write_set(store, id, bytes, bytes + size);
    return id;
}

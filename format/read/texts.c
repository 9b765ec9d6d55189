#include "format/read/texts.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct text {
    const char *bytes;
    size_t size;
    uint32_t number;
    char copy[];
};

static int compare(const void *left, const void *right)
{
    const struct text *a = left;
    const struct text *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->bytes, b->bytes, a->size);
}

uint32_t texts_number(struct texts *texts, const char *bytes, size_t size)
{
    if (size == 0)
        return 0;
    const struct text wanted = {.bytes = bytes, .size = size};
    struct text *const *found = tfind(&wanted, &texts->tree, compare);
    if (found != NULL)
        return (*found)->number;

    struct text *text = calloc(1, sizeof *text + size + 1);
    if (text != NULL) {
        text->bytes = memcpy(text->copy, bytes, size);
        text->size = size;
        text->number = (uint32_t)texts->by_number.count + 1;
        if (LIST_RESERVE(texts->by_number, text->number) &&
            tsearch(text, &texts->tree, compare) != NULL) {
            texts->by_number.items[texts->by_number.count++] = text;
            return text->number;
        }
    }
    free(text);
    texts->failed = true;
    return 0;
}

const char *texts_get(const struct texts *texts, uint32_t number)
{
    return number == 0 ? "" : texts->by_number.items[number - 1]->bytes;
}

void texts_release(struct texts *texts)
{
    tdestroy(texts->tree, free);
    free(texts->by_number.items);
}

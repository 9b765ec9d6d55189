/* Gives each distinct text a dense id from 1. A zeroed table is empty. */
#ifndef ANALYZER_BASE_INTERN_H
#define ANALYZER_BASE_INTERN_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"

struct interned_text {
    char *text;
    size_t size;
};

struct intern_table {
    ARRAY(struct interned_text) texts;
    struct map ids_by_hash;
    size_t bytes; /* of all the texts */
};

uint32_t intern(struct intern_table *table, const char *text, size_t size);

/* 0 if the text has no id. */
uint32_t intern_find(const struct intern_table *table, const char *text, size_t size);

/* Terminated, and valid until intern_free(). */
static inline const char *intern_text(const struct intern_table *table, uint32_t id)
{
    return table->texts.items[id - 1].text;
}

void intern_free(struct intern_table *table);

#endif

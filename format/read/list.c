#include "format/read/list.h"

#include <stdlib.h>
#include <string.h>

bool list_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    const size_t doubled = *capacity < 4 ? 8 : *capacity * 2;
    const size_t count = wanted > doubled ? wanted : doubled;
    void *array = NULL;
    memcpy(&array, items, sizeof array);
    array = reallocarray(array, count, item_size);
    if (array == NULL)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = count;
    return true;
}

#include "analyzer/sql/named.h"

#include <string.h>

const struct named_query *named_query_find(const char *name)
{
    for (const struct named_query *query = named_queries; query->name; query++)
        if (strcmp(query->name, name) == 0)
            return query;
    return NULL;
}

bool named_query_takes_name(const struct named_query *query)
{
    return strstr(query->text, NAMED_PARAMETER) != NULL;
}

enum figure_unit named_column_unit(const char *column)
{
    const char *separator = strrchr(column, '_');
    const char *word = separator ? separator + 1 : column;
    if (strcmp(word, "dur") == 0)
        return UNIT_NANOSECONDS;
    return strcmp(word, "bytes") == 0 ? UNIT_BYTES : UNIT_COUNT;
}

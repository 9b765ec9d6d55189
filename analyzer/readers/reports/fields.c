#include "analyzer/readers/reports/fields.h"

#include "analyzer/readers/reports/scan.h"

#include <string.h>

/* Terminates the field, and returns the start of the next or NULL. */
static char *cut_field(char *field, char separator)
{
    char *to = field;
    char *from = field + strspn(field, " ");
    if (*from == '"')
        for (from++; *from != '\0';) {
            if (*from == '"' && *++from != '"')
                break;
            *to++ = *from++;
        }
    while (*from != '\0' && *from != separator)
        *to++ = *from++;
    char *next = *from != '\0' ? from + 1 : NULL;
    *to = '\0';
    trim_end(field);
    return next;
}

void fields_split(char *line, char separator, field_list *fields)
{
    fields->count = 0;
    for (char *field = line; field != NULL;) {
        char *next = cut_field(field, separator);
        ARRAY_PUSH(fields, after_blanks(field));
        field = next;
    }
    while (fields->count > 0 && **ARRAY_LAST(fields) == '\0')
        fields->count--;
}

bool field_integer(const char *field, int64_t *value)
{
    return scan_integer(&field, value) && *field == '\0';
}

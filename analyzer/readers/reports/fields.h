/* The fields of a line of separated values, which a spreadsheet may have quoted and padded. */
#ifndef ANALYZER_READERS_REPORTS_FIELDS_H
#define ANALYZER_READERS_REPORTS_FIELDS_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

typedef ARRAY(const char *) field_list;

/* Splits the line in place. Drops quotes, blanks around a field, and empty fields at the end. */
void fields_split(char *line, char separator, field_list *fields);

/* False unless the field is all digits. */
bool field_integer(const char *field, int64_t *value);

#endif

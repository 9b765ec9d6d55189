/* Long names of C++ and Rust functions, cut where they lose least. */
#ifndef ANALYZER_BASE_TEXT_SHORT_NAME_H
#define ANALYZER_BASE_TEXT_SHORT_NAME_H

#include <stddef.h>

/* Until it fits, the name loses its parameters, its template arguments, its return type and then
 * its outer scopes. It may still be too wide. The caller frees it. */
char *short_name(const char *function, size_t columns);

#endif

/* Garbage collections, as they happen or afterwards. */
#ifndef WRITER_PROFILE_COLLECTIONS_H
#define WRITER_PROFILE_COLLECTIONS_H

#include "writer/passtrace.h"

void gc_begin(passtrace_name pool, const char *cause, unsigned flags);
void gc_end(void);
void gc_report(passtrace_name pool, const char *cause, unsigned flags, int64_t start, int64_t end);

#endif

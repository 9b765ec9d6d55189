/* Arguments of spans, requests, and the links between the two. */
#ifndef WRITER_REQUESTS_REQUESTS_H
#define WRITER_REQUESTS_REQUESTS_H

#include "writer/passtrace.h"

void argument_int(passtrace_name key, int64_t value);
void argument_real(passtrace_name key, double value);
void argument_text(passtrace_name key, const char *value);

void request_begin(passtrace_name name, uint64_t id);
void request_end(uint64_t id);
void request_link(uint64_t id);

#endif

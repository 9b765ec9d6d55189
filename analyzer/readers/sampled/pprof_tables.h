/* The strings, functions and locations of a pprof profile, to which its samples refer. */
#ifndef ANALYZER_READERS_SAMPLED_PPROF_TABLES_H
#define ANALYZER_READERS_SAMPLED_PPROF_TABLES_H

#include "analyzer/base/intern.h"
#include "analyzer/model/pprof_fields.h"
#include "analyzer/readers/format.h"
#include "analyzer/readers/sampled/protobuf.h"

/* Messages, by their ids. */
struct pprof_table {
    ARRAY(struct cursor) messages;
    struct map numbers;
};

/* Starts zeroed but for the first two, and points into the profile's bytes. */
struct pprof_tables {
    struct sink *sink;
    struct symbols *symbols;
    struct intern_table texts;
    ARRAY(uint32_t) strings;
    struct pprof_table mappings;
    struct pprof_table locations;
    struct pprof_table functions;
    struct map stacks; /* by caller and location */
};

/* Takes any field of the profile. False if it is damaged. */
bool pprof_tables_add(struct pprof_tables *tables, const struct proto_field *field);

/* NULL if there is none. */
const char *pprof_string(const struct pprof_tables *tables, uint64_t index);

/* Extends the stack by a location. False if that, or anything that it refers to, is missing. */
bool pprof_call(struct pprof_tables *tables, uint32_t *stack, uint64_t location);

void pprof_tables_free(struct pprof_tables *tables);

#endif

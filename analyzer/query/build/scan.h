/* A build's tracks, and its costs from the spans of a database. */
#ifndef ANALYZER_QUERY_BUILD_SCAN_H
#define ANALYZER_QUERY_BUILD_SCAN_H

#include "analyzer/db/sequence.h"
#include "analyzer/sink/build/costs.h"

/* What the database says of a track of `struct build_costs`. */
struct track_origin {
    int64_t input_id;
    uint32_t file;   /* its process's target, or else its input's path; 0 if there is no track */
    bool has_target; /* and so that is the file */
    bool has_allocations;
};

struct build_origins {
    ARRAY(struct track_origin) tracks;
    struct intern_table files;
};

/* Also fills `costs`, unless the sink that wrote the database has. */
void build_scan(struct sequence *sql, struct build_costs *costs, struct build_origins *origins);

void build_origins_free(struct build_origins *origins);

#endif

/* The frames of ranked stacks. */
#ifndef ANALYZER_QUERY_CODE_STACK_FRAMES_H
#define ANALYZER_QUERY_CODE_STACK_FRAMES_H

#include "analyzer/query/code/ranking.h"

/* From four columns: a function, a file, a line, and whether it was inlined. */
struct code_location code_location_of(sqlite3_stmt *row, int column);

/* Gives each row of the ranking those of its stack, whose id is at its index in `stacks`. */
bool stack_frames_load(sqlite3 *db, const int64_t *stacks, const struct code_request *request,
                       struct code_ranking *ranking, struct error *error);

#endif

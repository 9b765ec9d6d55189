/* The inputs that other tools wrote. They tell of no command, and of no ending. */
#ifndef ANALYZER_QUERY_FOREIGN_INPUTS_H
#define ANALYZER_QUERY_FOREIGN_INPUTS_H

#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct foreign_inputs {
    int64_t count;
    char *first_path;       /* NULL if there is none */
    char *formats;          /* with commas between */
    bool are_joined;        /* each is a part of a recorded process */
    const char *clock_note; /* NULL if every duration is wall time */
};

bool foreign_inputs_load(sqlite3 *db, struct foreign_inputs *inputs, struct error *error);
void foreign_inputs_free(struct foreign_inputs *inputs);

#endif

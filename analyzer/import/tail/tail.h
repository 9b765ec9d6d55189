/* Reads recordings as they grow, in time that follows what is new in them.
 *
 * A process of its own keeps an import open, and feeds it each event once. For a reading it forks,
 * and the copy ends the import as if the recordings stopped there. The two share the pages of one
 * scratch file (db/page_map.h). */
#ifndef ANALYZER_IMPORT_TAIL_TAIL_H
#define ANALYZER_IMPORT_TAIL_TAIL_H

#include "analyzer/import/load.h"

/* It forks, so call it while there is one thread. Of the options it keeps all but the rows to fill
 * and the callbacks. */
struct tail *tail_start(const char *const *inputs, size_t count, const struct load_options *options,
                        struct error *error);

enum tail_outcome {
    TAIL_READ,
    TAIL_FAILED, /* see the error; the next reading may succeed */
    TAIL_UNFIT,  /* the inputs are not just recordings of one run: use load_open() */
};

/* Like load_open(), with the rows that `rows` asks for. Other rows than last time take a reading
 * from the start. Only the connections of the last two readings may still be used. */
enum tail_outcome tail_read(struct tail *tail, const struct load_options *rows, sqlite3 **db,
                            struct error *error);

/* From any thread: makes this reading and every later one give TAIL_UNFIT at once. */
void tail_interrupt(struct tail *tail);

/* May be given NULL. */
void tail_stop(struct tail *tail);

#endif

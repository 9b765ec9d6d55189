/* A database file that has no name until it is whole, so that no failure or signal leaves a part
 * of one behind. Only its owner can read it. */
#ifndef ANALYZER_DB_DRAFT_H
#define ANALYZER_DB_DRAFT_H

#include "format/error.h"

struct draft {
    int descriptor;
    const char *target;
    bool replace;
    bool is_export;
    char *interim_path; /* set while the file has a hidden name beside the target */
};

/* Fails at once if the target exists, unless `replace` is set and it is a passtrace database. */
bool draft_open(struct draft *draft, const char *target, bool replace, struct error *error);

/* The same for a target that another append may be changing. */
bool draft_open_append(struct draft *draft, const char *target, struct error *error);

/* The same for a file that is no database; `replace` then holds for any regular file. */
bool draft_open_export(struct draft *draft, const char *target, bool replace, struct error *error);

/* Starts to put on the disk what the file has so far, so that publishing it waits for less. */
void draft_write_behind(const struct draft *draft);

/* Gives the file the target's name, under the same condition. */
bool draft_publish(struct draft *draft, struct error *error);

/* After draft_open() has succeeded, whether published or not. */
void draft_close(struct draft *draft);

#endif

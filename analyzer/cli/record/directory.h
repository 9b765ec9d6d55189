/* The directory that `passtrace record` records into. */
#ifndef ANALYZER_CLI_RECORD_DIRECTORY_H
#define ANALYZER_CLI_RECORD_DIRECTORY_H

#include "analyzer/base/intern.h"
#include "format/read/ring/fold.h"

#include <dirent.h>

enum record_file {
    RECORD_FILE_NONE,
    RECORD_FILE_TRACE,    /* X.passtrace */
    RECORD_FILE_PART,     /* X.passtrace.N */
    RECORD_FILE_RING,     /* X.passtrace.ring */
    RECORD_FILE_SNAPSHOT, /* X.snapshot-N.passtrace, or its early copy */
    RECORD_FILE_PROFILE,  /* a compiler's own, from --passes */
};

struct record_directory {
    char *name; /* as the user would write it */
    char *path; /* absolute */
    DIR *stream;
    bool created;
    struct intern_table earlier; /* names of the traces and their kin from before this run */
};

/* Opens the directory, making it if need be. With `fresh`, a name that is taken gets a number.
 * Close it whatever the result. */
bool record_directory_open(struct record_directory *directory, const char *name, bool fresh,
                           struct error *error);

/* Removes the directory too, if it was made for this run, is empty and is not in use. */
void record_directory_close(struct record_directory *directory, bool in_use);

/* If it was removed, goes on in the one that the recording has made in its place. */
void record_directory_follow_renewal(struct record_directory *directory);

/* Whether an earlier run left any. */
bool record_directory_has_traces(const struct record_directory *directory);

/* Whether another record has it open, or a process is recording into it. */
bool record_directory_is_in_use(const struct record_directory *directory);

/* Folds the ring files that ended processes have left, and says which could not be. */
void record_directory_fold(struct record_directory *directory, const struct fold_witness *witness);

/* Removes what earlier runs left, and says which files stay. */
void record_directory_remove_earlier(struct record_directory *directory);

/* The name of the next file of this run; NULL after the last, and then it starts over. */
const char *record_directory_next(struct record_directory *directory, enum record_file *kind);

#endif

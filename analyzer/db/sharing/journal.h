/* The journal that undoes a killed append. SQLite finds it by its name alone: it takes a half
 * changed file without one for whole, and plays one into any file that has got the name. So while
 * an append writes, it marks both files, and whoever finds only one of the marks refuses. */
#ifndef ANALYZER_DB_SHARING_JOURNAL_H
#define ANALYZER_DB_SHARING_JOURNAL_H

#include "analyzer/db/sequence.h"

struct journal_tie {
    sqlite3_io_methods methods; /* the file's, but for its writes; first, so that they find this */
    const sqlite3_io_methods *plain;
    sqlite3_file *journal;
    bool is_to_mark;
};

/* The first and the last step of an exclusive transaction. `tie` must outlive the connection. */
void journal_tie(struct journal_tie *tie, struct sequence *sequence);
void journal_commit(struct sequence *sequence);

/* Undoes the change of a writer that was killed, if it left a journal, and removes that. The
 * caller holds a lock that keeps appends away. */
bool journal_recover(const char *path, struct error *error);

/* After that: fails if the file is still half changed. */
bool journal_check_whole(int descriptor, const char *name, struct error *error);

#endif

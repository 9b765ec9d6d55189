/* How programs share a database that has a name.
 *
 * SQLite's own locks keep each statement whole. A command of ours runs many, so it also holds a
 * lock for as long as it has the file open, and an append changes the file only while nobody holds
 * that. These locks are on bytes that SQLite never locks, and belong to the open file, so that
 * closing another descriptor does not drop them. */
#ifndef ANALYZER_DB_SHARING_SHARING_H
#define ANALYZER_DB_SHARING_SHARING_H

#include <stdbool.h>

enum sharing_lock {
    SHARING_APPEND,    /* one append at a time, from its first look to its end */
    SHARING_READ,      /* any number of readers... */
    SHARING_CHANGE,    /* ...or else the append that writes */
    SHARING_STATEMENT, /* SQLite's own SHARED lock */
};

enum sharing_result {
    SHARING_TAKEN,
    SHARING_BUSY,
    SHARING_FAILED, /* see errno */
};

enum sharing_result sharing_try(int descriptor, enum sharing_lock lock);
void sharing_await(int descriptor, enum sharing_lock lock);
void sharing_release(int descriptor, enum sharing_lock lock);

/* Whether database_open() would have to wait for an append. */
bool sharing_is_being_changed(const char *path);

/* Whether its owner has put the database in WAL mode, where only SQLite's own VFS can read it. */
bool sharing_uses_wal(int descriptor);

/* Whether a program may write to a file that had this name before. SQLite there would take the
 * new file's journal for its own, play it into the old file, and delete it: it asks whether its
 * file has moved only before it writes a journal, not before it plays one. */
bool sharing_has_stale_client(const char *path);

#endif

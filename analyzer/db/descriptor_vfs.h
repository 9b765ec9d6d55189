/* Opens a database on a descriptor, so that the file needs no name. SQLite's own VFS resolves
 * /proc/self/fd/N as a link, and so cannot open a file that is unlinked. */
#ifndef ANALYZER_DB_DESCRIPTOR_VFS_H
#define ANALYZER_DB_DESCRIPTOR_VFS_H

#include "analyzer/db/page_map.h"

#include <sqlite3.h>

/* With a descriptor's number after it, the name by which such a connection attaches that file. */
#define DESCRIPTOR_VFS_PREFIX "descriptor:"

/* Like sqlite3_open_v2(). The connection has its own duplicate of the descriptor. It takes no
 * locks and, to write, needs `PRAGMA journal_mode = OFF`. */
int descriptor_vfs_open(int descriptor, int flags, sqlite3 **db);

/* The same for the version that a map gives of a shared file, or for NULL the file as it is. The
 * connection holds the map until it closes. */
int descriptor_vfs_open_version(int descriptor, struct page_map *pages, int flags, sqlite3 **db);

/* For reading a file that others may use: each statement takes SQLite's own lock. The connection
 * heeds no journal, which after a rename would be another file's. `path` is only kept. */
int descriptor_vfs_open_shared(int descriptor, const char *path, int flags, sqlite3 **db);

/* An ordinary connection, which can also attach descriptors. */
int descriptor_vfs_open_path(const char *path, int flags, sqlite3 **db);

/* That of a connection from these two; NULL for any other. */
const char *descriptor_vfs_path(sqlite3 *db);

/* The errno of the last read or write that failed on such a connection, or 0. */
int descriptor_vfs_errno(sqlite3 *db);

#endif

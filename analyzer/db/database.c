#include "analyzer/db/database.h"

#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/db/migration.h"
#include "analyzer/db/schema.h"
#include "analyzer/db/sharing/journal.h"
#include "analyzer/db/sharing/sharing.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* One thread at a time uses a connection, so no column that is read needs a lock. */
#define READ_ON_ONE_THREAD (SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX)

enum {
    JOURNAL_VERSIONS_OFFSET = 18,
    APPLICATION_ID_OFFSET = 68,
    BUSY_MILLISECONDS = 5000,
};

enum database_kind database_sniff(const void *start, size_t size)
{
    static const char magic[] = "SQLite format 3";
    if (size < sizeof magic || memcmp(start, magic, sizeof magic) != 0)
        return DATABASE_NONE;
    uint32_t id = 0;
    if (size >= DATABASE_SNIFF_SIZE)
        memcpy(&id, (const char *)start + APPLICATION_ID_OFFSET, sizeof id);
    return be32toh(id) == SCHEMA_APPLICATION_ID ? DATABASE_OURS : DATABASE_FOREIGN;
}

static sqlite3 *accept_opened(sqlite3 *db, int result, const char *name, struct error *error)
{
    struct sequence sequence = {.db = db};
    sequence_check(&sequence, result);
    if (result == SQLITE_OK) {
        sqlite3_busy_timeout(db, BUSY_MILLISECONDS);
        /* The file may be a stranger's: its views must not call functions with side effects. */
        sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    }
    sequence_run(&sequence, "BEGIN");
    /* This makes SQLite notice a file that is cut short. */
    schema_load(&sequence);
    const int64_t version = schema_file_version(&sequence);
    if (version <= SCHEMA_VERSION && sequence.failure == NULL)
        migration_show(&sequence);
    sequence_run(&sequence, "COMMIT");
    const bool is_damaged = sequence.result == SQLITE_CORRUPT || sequence.result == SQLITE_NOTADB;
    if (sequence_end(&sequence, name, "cannot read the database", error) &&
        version <= SCHEMA_VERSION)
        return db;
    if (is_damaged)
        error_set(error, "%s: the database is truncated or damaged; import its traces again", name);
    else if (version > SCHEMA_VERSION)
        error_set(error,
                  "%s: the database has schema version %d, newer than this passtrace's %d; use a "
                  "newer passtrace, or import its traces again",
                  name, (int)version, SCHEMA_VERSION);
    sqlite3_close(db);
    return NULL;
}

sqlite3 *database_open(const char *path, struct error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        error_set(error, "%s: cannot read the database: %s", path, strerror(errno));
        return NULL;
    }
    /* The connection's duplicate of the descriptor keeps the lock. */
    sharing_await(descriptor, SHARING_READ);
    if (!journal_recover(path, error) || !journal_check_whole(descriptor, path, error)) {
        close(descriptor);
        return NULL;
    }
    sqlite3 *db = NULL;
    const int result = sharing_uses_wal(descriptor)
                           ? descriptor_vfs_open_path(path, READ_ON_ONE_THREAD, &db)
                           : descriptor_vfs_open_shared(descriptor, path, READ_ON_ONE_THREAD, &db);
    close(descriptor);
    return accept_opened(db, result, path, error);
}

sqlite3 *database_open_version(int descriptor, struct page_map *pages, const char *name,
                               struct error *error)
{
    sqlite3 *db = NULL;
    const int result = descriptor_vfs_open_version(descriptor, pages, READ_ON_ONE_THREAD, &db);
    return accept_opened(db, result, name, error);
}

sqlite3 *database_open_descriptor(int descriptor, const char *name, struct error *error)
{
    return journal_check_whole(descriptor, name, error)
               ? database_open_version(descriptor, NULL, name, error)
               : NULL;
}

bool database_copy(sqlite3 *source, int descriptor, const char *name, struct error *error)
{
    struct sequence sequence = {0};
    sequence_check(&sequence, descriptor_vfs_open(descriptor, SQLITE_OPEN_READWRITE, &sequence.db));
    sequence_run(&sequence, "PRAGMA journal_mode = OFF");
    if (sequence.failure == NULL) {
        sqlite3_backup *backup = sqlite3_backup_init(sequence.db, "main", source, "main");
        const int result =
            backup != NULL ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(sequence.db);
        sqlite3_backup_finish(backup);
        sequence_check(&sequence, result);
    }
    const bool copied = sequence_end(&sequence, name, "cannot write the database", error);
    sqlite3_close(sequence.db);
    /* The copy of a database in WAL mode says so in its header, and a descriptor has no WAL. */
    return copied && (pwrite(descriptor, "\1\1", 2, JOURNAL_VERSIONS_OFFSET) == 2 ||
                      error_set(error, "%s: cannot write the database: %s", name, strerror(errno)));
}

int database_error_offset(sqlite3 *db, const char *sql)
{
#if SQLITE_VERSION_NUMBER >= 3038000
    (void)sql;
    return sqlite3_error_offset(db);
#else
    /* Before 3.38, only by the word that the message quotes, if the statement has it once. */
    const char *message = sqlite3_errmsg(db);
    char word[128];
    if (sscanf(message, "near \"%127[^\"]", word) != 1 &&
        sscanf(message, "no such column: %127s", word) != 1 &&
        sscanf(message, "no such function: %127s", word) != 1)
        return -1;
    const char *place = strstr(sql, word);
    return place != NULL && strstr(place + 1, word) == NULL ? (int)(place - sql) : -1;
#endif
}

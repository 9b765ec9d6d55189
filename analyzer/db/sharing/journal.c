#include "analyzer/db/sharing/journal.h"

#include "analyzer/base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From sqlite.org/fileformat.html. A database of an unknown write version is read-only, so that a
 * half changed one can still be salvaged. The journal's header is padded with zeros. */
enum {
    WRITE_VERSION_OFFSET = 18,
    JOURNAL_PADDING_OFFSET = 32,
    MARK = 0xa5,
};

enum {
    BUSY_MILLISECONDS = 5000
};

static int put_byte(const sqlite3_io_methods *methods, sqlite3_file *file, int offset,
                    unsigned char byte)
{
    return methods->xWrite(file, &byte, 1, offset);
}

/* Not even a power cut may leave the journal's mark without the file's: hence the syncs. */
static int set_marks(const struct journal_tie *tie, sqlite3_file *file)
{
    int result = put_byte(tie->plain, file, WRITE_VERSION_OFFSET, MARK);
    if (result == SQLITE_OK)
        result = tie->plain->xSync(file, SQLITE_SYNC_NORMAL);
    return result == SQLITE_OK
               ? put_byte(tie->journal->pMethods, tie->journal, JOURNAL_PADDING_OFFSET, MARK)
               : result;
}

static int clear_mark(sqlite3_file *journal)
{
    const sqlite3_io_methods *methods = journal->pMethods;
    unsigned char byte;
    if (methods->xRead(journal, &byte, 1, JOURNAL_PADDING_OFFSET) != SQLITE_OK || byte != MARK)
        return SQLITE_OK;
    const int result = put_byte(methods, journal, JOURNAL_PADDING_OFFSET, 0);
    return result == SQLITE_OK ? methods->xSync(journal, SQLITE_SYNC_NORMAL) : result;
}

/* SQLite writes to the file only once the journal is in force. It writes the first page, and with
 * that clears the file's mark, only to commit or to roll back. */
static int write_tied(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    struct journal_tie *tie = (struct journal_tie *)file->pMethods;
    int result = SQLITE_OK;
    if (tie->journal->pMethods != NULL && offset == 0)
        result = clear_mark(tie->journal);
    else if (tie->journal->pMethods != NULL && tie->is_to_mark)
        result = set_marks(tie, file);
    tie->is_to_mark = false;
    return result == SQLITE_OK ? tie->plain->xWrite(file, bytes, size, offset) : result;
}

static void watch_writes(struct journal_tie *tie, sqlite3 *db)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    *tie = (struct journal_tie){.methods = *file->pMethods, .plain = file->pMethods};
    sqlite3_file_control(db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &tie->journal);
    tie->methods.xWrite = write_tied;
    file->pMethods = &tie->methods;
}

void journal_tie(struct journal_tie *tie, struct sequence *sequence)
{
    /* This puts the first page in the journal, so that any rollback clears the file's mark. */
    sequence_run(sequence, "PRAGMA main.user_version = %lld",
                 (long long)sequence_number(sequence, "PRAGMA main.user_version"));
    if (sequence->failure != NULL)
        return;
    watch_writes(tie, sequence->db);
    tie->is_to_mark = true;
}

/* COMMIT alone would write the first page first. */
void journal_commit(struct sequence *sequence)
{
    if (sequence->failure == NULL) /* it gives extended codes, unasked */
        sequence_check(sequence, sqlite3_db_cacheflush(sequence->db) & 0xff);
    sequence_run(sequence, "COMMIT");
}

static bool has_mark(int descriptor, off_t offset)
{
    unsigned char byte;
    return pread(descriptor, &byte, 1, offset) == 1 && byte == MARK;
}

static bool file_has_mark(const char *path, off_t offset)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    const bool found = has_mark(descriptor, offset);
    close(descriptor);
    return found;
}

/* A journal may end with the name of a super-journal, which a rollback deletes, whatever file that
 * is. Ours never do, and this one may be a stranger's. */
static bool may_roll_back(const char *journal)
{
    static const char magic[] = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
    char end[sizeof magic - 1] = {0};
    const int descriptor = open(journal, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return true;
    const bool has_end = lseek(descriptor, -(off_t)sizeof end, SEEK_END) >= 0 &&
                         read(descriptor, end, sizeof end) == sizeof end;
    close(descriptor);
    return !has_end || memcmp(end, magic, sizeof end) != 0;
}

/* The first read rolls back, if the journal's writer is dead and had begun to change the file. */
static int roll_back(const char *path, const char *journal)
{
    sqlite3 *db = NULL;
    struct journal_tie tie;
    const int flags = may_roll_back(journal) ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    int result = sqlite3_open_v2(path, &db, flags, NULL);
    if (result == SQLITE_OK) {
        watch_writes(&tie, db);
        sqlite3_busy_timeout(db, BUSY_MILLISECONDS);
        result = sqlite3_exec(db, "PRAGMA schema_version", NULL, NULL, NULL);
        sqlite3_busy_timeout(db, 0);
    }
    /* If it had not begun, SQLite leaves the journal. While we hold this lock, it is nobody's. */
    if (result == SQLITE_OK && sqlite3_db_readonly(db, "main") == 0 &&
        sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK)
        unlink(journal);
    sqlite3_close(db);
    return result;
}

static bool explain(int result, const char *path, const char *journal, struct error *error)
{
    if (result == SQLITE_BUSY)
        return error_set(error, "%s: another program is changing it; try again when that is done",
                         path);
    if (!may_roll_back(journal))
        return error_set(error,
                         "%s: another program's change to it was interrupted; if you trust %s, "
                         "read the database once with sqlite3, which undoes that",
                         path, journal);
    return error_set(error,
                     "%s: a change to it was interrupted, and cannot be undone here (%s); run this "
                     "as a user who may write to it and its folder, or on a copy of both it and "
                     "%s, which must not be deleted",
                     path, sqlite3_errstr(result), journal);
}

static bool recover(const char *path, const char *real, const char *journal, struct error *error)
{
    /* In this order, since another reader may be clearing both. */
    if (!file_has_mark(real, WRITE_VERSION_OFFSET) &&
        file_has_mark(journal, JOURNAL_PADDING_OFFSET))
        return error_set(error,
                         "%s: %s is from a killed append to another file of this name, and would "
                         "ruin this one; remove it (if the file was not replaced, read it once "
                         "with sqlite3 instead)",
                         path, journal);
    const int result = roll_back(real, journal);
    /* Damage is for whoever opens the file to tell. */
    return result == SQLITE_OK || result == SQLITE_CORRUPT || result == SQLITE_NOTADB ||
           explain(result, path, journal, error);
}

bool journal_recover(const char *path, struct error *error)
{
    char *real = realpath(path, NULL);
    if (real == NULL)
        return true;
    char *journal = memory_format("%s-journal", real);
    struct stat status;
    const bool is_there = stat(journal, &status) == 0 && S_ISREG(status.st_mode);
    const bool recovered = !is_there || recover(path, real, journal, error);
    free(journal);
    free(real);
    return recovered;
}

bool journal_check_whole(int descriptor, const char *name, struct error *error)
{
    return !has_mark(descriptor, WRITE_VERSION_OFFSET) ||
           error_set(error,
                     "%s: an append has half changed it, and the journal that undoes that is not "
                     "beside it; put that there as %s-journal, or import its traces again",
                     name, name);
}

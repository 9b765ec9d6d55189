/* bare_insert DB ROWS: the floor of an import. Rows of 9 integers, 100 to a statement, with the
 * importer's page size and no journal. */
#include <sqlite3.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    COLUMNS = 9,
    ROWS_PER_STATEMENT = 100
};

static sqlite3_stmt *prepare_insert(sqlite3 *db)
{
    sqlite3_str *sql = sqlite3_str_new(db);
    sqlite3_str_appendall(sql, "INSERT OR FAIL INTO t VALUES (?,?,?,?,?,?,?,?,?)");
    for (int row = 1; row < ROWS_PER_STATEMENT; row++)
        sqlite3_str_appendall(sql, ",(?,?,?,?,?,?,?,?,?)");
    sqlite3_stmt *insert = NULL;
    sqlite3_prepare_v2(db, sqlite3_str_value(sql), -1, &insert, NULL);
    sqlite3_free(sqlite3_str_finish(sql));
    return insert;
}

int main(int argc, char **argv)
{
    sqlite3 *db = NULL;
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (argc != 3 || sqlite3_open_v2(argv[1], &db, flags, NULL) != SQLITE_OK ||
        sqlite3_exec(
            db,
            "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; BEGIN;"
            "CREATE TABLE t(a INT, b INT, c INT, d INT, e INT, f INT, g INT, h INT, i INT)",
            NULL, NULL, NULL) != SQLITE_OK)
        return 1;
    sqlite3_stmt *insert = prepare_insert(db);
    const int64_t rows = strtoll(argv[2], NULL, 10);
    for (int64_t row = 0; row < rows;) {
        for (int position = 1; position <= COLUMNS * ROWS_PER_STATEMENT; row++) {
            /* As wide as a span's: parent, depth, track, name, path, ts, dur, self, bytes. */
            const int64_t values[COLUMNS] = {
                row, row % 4, 1, row % 64, row % 256, 500000000000 + row * 25, 200, 50, 0};
            for (int column = 0; column < COLUMNS; column++)
                sqlite3_bind_int64(insert, position++, values[column]);
        }
        if (sqlite3_step(insert) != SQLITE_DONE)
            return 1;
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    return sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK || sqlite3_close(db) != 0;
}

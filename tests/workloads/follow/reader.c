/* reader totals|rows INPUT...: takes a reading, as --follow does, for each line of standard
 * input. It prints the rows of that line's SQL, and then an empty line. */
#include "analyzer/import/tail/tail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int print_row(void *context, int count, char **values, char **names)
{
    (void)context;
    (void)names;
    for (int column = 0; column < count; column++)
        printf("%s|", values[column] != NULL ? values[column] : "");
    putchar('\n');
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const bool rows = strcmp(argv[1], "rows") == 0;
    const struct load_options options = {.spans = rows, .stacks = rows, .allocations = rows};
    struct error error = {0};
    struct tail *tail =
        tail_start((const char *const *)argv + 2, (size_t)argc - 2, &options, &error);
    bool is_well = tail != NULL;
    for (char sql[4096]; is_well && fgets(sql, sizeof sql, stdin) != NULL;) {
        sqlite3 *db = NULL;
        is_well = tail_read(tail, &options, &db, &error) == TAIL_READ &&
                  (sqlite3_exec(db, sql, print_row, NULL, NULL) == SQLITE_OK ||
                   error_set(&error, "%s", sqlite3_errmsg(db)));
        sqlite3_close(db);
        putchar('\n');
        fflush(stdout);
    }
    tail_stop(tail);
    if (!is_well)
        fprintf(stderr, "no reading: %s\n", error.message);
    return !is_well;
}

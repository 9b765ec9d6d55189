/* In `temp`, the table's own name is a view of the uppermost layer's version. */
#include "analyzer/db/layers.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/schema.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *const suffixes[LAYER_COUNT] = {"__migration", "__run", IN_SELECTION};

char *layer_own(enum layer layer, const char *table)
{
    return sqlite3_mprintf("temp.%s%s", table, suffixes[layer]);
}

/* The uppermost layer before `layer` that has its own version of the table, or -1. */
static int layer_before(struct sequence *sequence, enum layer layer, const char *table)
{
    int lower = (int)layer - 1;
    while (lower >= 0 &&
           !sequence_number(sequence, "SELECT 1 FROM sqlite_temp_schema WHERE name = '%s%s'", table,
                            suffixes[lower]))
        lower--;
    return lower;
}

char *layer_below(struct sequence *sequence, enum layer layer, const char *table)
{
    const int lower = layer_before(sequence, layer, table);
    return lower >= 0 ? layer_own((enum layer)lower, table) : sqlite3_mprintf("main.%s", table);
}

/* A view has no rowid unless it passes one on as a column. Frees `source`. For `%z`. */
static char *all_rows(sqlite3 *db, char *source)
{
    const bool has_rowid =
        source != NULL && sqlite3_table_column_metadata(db, source[0] == 'm' ? "main" : "temp",
                                                        strchr(source, '.') + 1, "rowid", NULL,
                                                        NULL, NULL, NULL, NULL) == SQLITE_OK;
    return sqlite3_mprintf("SELECT *%s FROM %z r", has_rowid ? ", rowid AS rowid" : "", source);
}

void layer_lay_first(struct sequence *sequence, const struct sql_pair *selects, size_t count)
{
    struct sql_pair *views = memory_zeroed(2 * count + 1, sizeof *views);
    for (size_t index = 0; index < count; index++) {
        char *own = memory_format("%s%s", selects[index].name, suffixes[LAYER_MIGRATION]);
        views[2 * index] = (struct sql_pair){own, selects[index].text};
        views[2 * index + 1] = selects[index];
    }
    schema_add_views(sequence, "temp", views);
    for (size_t index = 0; index < count; index++)
        free((char *)views[2 * index].name);
    free(views);
}

static void show(struct sequence *sequence, enum layer layer, const char *table)
{
    if (!sequence_number(sequence, "SELECT 1 FROM sqlite_temp_schema WHERE name = %Q",
                         schema_views[0].name))
        layer_lay_first(sequence, NULL, 0);
    sequence_run(sequence, "DROP VIEW IF EXISTS temp.%s", table);
    sequence_run(sequence, "CREATE TEMP VIEW %s AS %z", table,
                 all_rows(sequence->db, layer_own(layer, table)));
}

void layer_define(struct sequence *sequence, enum layer layer, const char *table,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sequence_run(sequence, "CREATE VIEW %z AS %z", layer_own(layer, table),
                 sqlite3_vmprintf(format, arguments));
    va_end(arguments);
    show(sequence, layer, table);
}

void layer_filter(struct sequence *sequence, enum layer layer, const char *table,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    layer_define(sequence, layer, table, "%z WHERE %z",
                 all_rows(sequence->db, layer_below(sequence, layer, table)),
                 sqlite3_vmprintf(format, arguments));
    va_end(arguments);
}

void layer_replace(struct sequence *sequence, enum layer layer, const char *table)
{
    const struct schema_table *known = schema_table_find(table);
    if (known != NULL)
        schema_add_table(sequence, known, "temp", suffixes[layer]);
    else
        sequence_fail(sequence, "the table %s is unknown", table);
    show(sequence, layer, table);
}

static void uncover(struct sequence *sequence, enum layer layer, const char *table)
{
    const int lower = layer_before(sequence, layer, table);
    if (lower >= 0)
        show(sequence, (enum layer)lower, table);
    else
        sequence_run(sequence, "DROP VIEW IF EXISTS temp.%s", table);
}

void layer_lift(struct sequence *sequence, enum layer layer)
{
    const char *suffix = suffixes[layer];
    for (;;) {
        sqlite3_stmt *row = sequence_query(sequence,
                                           "SELECT type, name FROM sqlite_temp_schema"
                                           " WHERE type != 'index' AND name GLOB '*%s'",
                                           suffix);
        if (!sequence_step(sequence, row))
            return;
        const char *type = strcmp(sequence_text(row, 0), "view") == 0 ? "VIEW" : "TABLE";
        char *name = memory_format("%s", sequence_text(row, 1));
        sqlite3_finalize(row);
        sequence_run(sequence, "DROP %s temp.\"%w\"", type, name);
        name[strlen(name) - strlen(suffix)] = '\0';
        if (schema_table_find(name) != NULL)
            uncover(sequence, layer, name);
        free(name);
    }
}

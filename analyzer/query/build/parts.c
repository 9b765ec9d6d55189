#include "analyzer/query/build/parts.h"

#include "analyzer/base/text/path.h"

#include <string.h>

/* clang-format off */
/* Each `%Q` is the file. A module's name leads to the trace that has it. */
#define TRACKS_OF_FILE \
    "(SELECT t.id FROM _track t LEFT JOIN _process p USING (upid) JOIN _input i ON i.id = t.input_id" \
    " LEFT JOIN _command c ON c.upid = command_upid" \
    " WHERE %Q IN (target, c.name, c.output, i.path) AND format != 'ninja'" \
    " UNION SELECT track_id FROM span WHERE name = 'OptModule' AND detail = %Q)"

/* Spans are numbered in the order of their begins, so one lies inside another of its group if an
 * earlier one ends after it begins. Its time is then counted already. */
#define SUMS_BY(group, condition) \
    "SELECT " group ", NULL, NULL, count(*), CAST(total(dur * is_outermost) AS INT), NULL," \
    " CASE WHEN count(ts) THEN CAST(total(self_dur) AS INT) END AS self_dur," \
    " CASE WHEN count(alloc_bytes) THEN CAST(total(alloc_bytes * is_outermost) AS INT) END" \
    "  AS alloc_bytes" \
    " FROM (SELECT " group ", ts, dur, self_dur, alloc_bytes, coalesce(max(ts + dur) OVER (" \
    "   PARTITION BY " group ", track_id ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING" \
    "   AND 1 PRECEDING) <= ts, 1) AS is_outermost FROM span WHERE " condition ") GROUP BY 1"
/* clang-format on */

/* Frees the query. */
static bool load(sqlite3 *db, char *sql, struct build_ranking *ranking, struct error *error)
{
    const bool loaded = sql != NULL ? build_ranking_load(db, sql, 0, ranking, error)
                                    : error_set(error, "the name is too long");
    sqlite3_free(sql);
    return loaded;
}

bool build_load_passes(sqlite3 *db, const char *file, struct build_ranking *passes,
                       struct error *error)
{
    *passes = (struct build_ranking){0};
    return load(db,
                sqlite3_mprintf(
                    SUMS_BY("name", "track_id IN " TRACKS_OF_FILE " AND kind != 'thread'"), file,
                    file),
                passes, error) &&
           (passes->rows.count > 0 ||
            load(db,
                 sqlite3_mprintf("SELECT pass, parent, NULL, count, total_dur, NULL"
                                 " FROM build_pass_file WHERE file = %Q",
                                 file),
                 passes, error));
}

bool build_load_details(sqlite3 *db, const char *file, const char *pass,
                        struct build_ranking *details, struct error *error)
{
    *details = (struct build_ranking){0};
    if (!load(db,
              sqlite3_mprintf(SUMS_BY("detail", "(%d OR track_id IN " TRACKS_OF_FILE ")"
                                                " AND name = %Q AND detail != ''"),
                              file == NULL, file, file, pass),
              details, error))
        return false;
    /* As the list of headers spells them. */
    if (strcmp(pass, "Source") == 0 || strcmp(pass, "ParseSource") == 0)
        for (size_t i = 0; i < details->rows.count; i++)
            path_simplify(details->rows.items[i].name);
    return details->rows.count > 0 || file != NULL ||
           load(db,
                sqlite3_mprintf("SELECT file, parent, NULL, count, total_dur, NULL"
                                " FROM build_pass_file WHERE pass = %Q",
                                pass),
                details, error);
}

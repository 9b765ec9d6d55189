#include "analyzer/diff/matching.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"
#include "format/read/reader.h"

#include <string.h>
#include <sys/param.h>

static bool load_start(sqlite3 *run, int64_t *start, struct error *error)
{
    *start = QUERY_UNKNOWN;
    return rows_each(run, "SELECT min(start_wall_time) FROM process", row_take_number, start,
                     error);
}

bool matching_count_pairs(struct diff_side old, struct diff_side new, bool is_given, size_t *pairs,
                          struct error *error)
{
    const size_t count = MIN(old.count, new.count);
    const size_t spare = MAX(old.count, new.count) - count; /* of a loop that was cut short */
    if (is_given && spare > 1)
        return error_set(error, "%zu old and %zu new runs make no pairs", old.count, new.count);
    *pairs = count > 1 && spare <= 1 ? count : 0;
    int64_t latest = QUERY_UNKNOWN;
    for (size_t i = 0; !is_given && i < *pairs; i++) {
        int64_t old_start;
        int64_t new_start;
        if (!load_start(old.runs[i], &old_start, error) ||
            !load_start(new.runs[i], &new_start, error))
            return false;
        if (MIN(old_start, new_start) <= latest)
            *pairs = 0;
        latest = MAX(old_start, new_start);
    }
    return true;
}

static void take_name(void *names, sqlite3_stmt *row)
{
    const char *name = (const char *)sqlite3_column_text(row, 0);
    if (name)
        intern(names, name, strlen(name));
}

/* Only a recording names spans after programs. */
static bool load_programs(struct diff_side side, struct intern_table *names, struct error *error)
{
    for (size_t run = 0; run < side.count; run++)
        if (!rows_each(side.runs[run],
                       "SELECT name FROM process JOIN input ON id = input_id"
                       " WHERE format = 'passtrace' GROUP BY name ORDER BY min(start_ts), name",
                       take_name, names, error))
            return false;
    return true;
}

static struct intern_table without(const struct intern_table *names,
                                   const struct intern_table *others)
{
    struct intern_table rest = {0};
    for (size_t i = 0; i < names->texts.count; i++)
        if (!intern_find(others, names->texts.items[i].text, names->texts.items[i].size))
            intern(&rest, names->texts.items[i].text, names->texts.items[i].size);
    return rest;
}

static void add_threads(struct intern_table *names)
{
    const size_t programs = names->texts.count;
    for (size_t i = 0; i < programs; i++) {
        char *name = memory_format(TRACE_UNNAMED_THREAD, names->texts.items[i].text);
        intern(names, name, strlen(name));
        free(name);
    }
}

bool matching_find_renamings(struct diff_side old, struct diff_side new, struct renamings *found,
                             struct error *error)
{
    struct renamings all = {0};
    const bool loaded = load_programs(old, &all.old, error) && load_programs(new, &all.new, error);
    *found =
        (struct renamings){.old = without(&all.old, &all.new), .new = without(&all.new, &all.old)};
    renamings_free(&all);
    found->programs = found->old.texts.count;
    const bool are_as_many = found->new.texts.count == found->programs;
    add_threads(&found->old);
    add_threads(&found->new);
    if (!are_as_many || found->old.texts.count != found->new.texts.count)
        renamings_free(found);
    return loaded;
}

void renamings_free(struct renamings *renamings)
{
    intern_free(&renamings->old);
    intern_free(&renamings->new);
    *renamings = (struct renamings){0};
}

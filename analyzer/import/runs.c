#include "analyzer/import/runs.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/merge/merge.h"
#include "analyzer/db/sequence.h"
#include "analyzer/db/sharing/sharing.h"
#include "analyzer/import/assemble.h"
#include "analyzer/import/warnings.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

static char *copy_of(const void *text)
{
    return text != NULL ? memory_format("%s", (const char *)text) : NULL;
}

static struct input_run copy_run(const struct input_run *run)
{
    return (struct input_run){run->number, copy_of(run->label), copy_of(run->directory),
                              run->place};
}

sqlite3 *runs_open_database(struct runs *runs, struct error *error)
{
    sqlite3 *db = runs->listed_from;
    runs->listed_from = NULL;
    return db != NULL ? db : input_database_open(runs->plan.database, error);
}

/* An append of a small run is over before this says anything. */
static bool await_append(const struct input_file *file, const struct load_options *options,
                         struct error *error)
{
    enum {
        STEP_MS = 5,
        SILENT_MS = 500,
    };
    for (long waited = 0; file->spool < 0 && sharing_is_being_changed(file->path);
         waited += STEP_MS) {
        if (waited == SILENT_MS)
            load_warn(options, "%s: waiting for an import to finish", file->name);
        if (load_is_cancelled(options))
            return error_set(error, "cancelled");
        poll(NULL, 0, STEP_MS);
    }
    return true;
}

static bool list_stored(struct runs *runs, struct error *error)
{
    const struct input_file *file = runs->plan.database;
    run_list *list = &runs->list;
    sqlite3 *db = runs->listed_from = input_database_open(file, error);
    if (db == NULL)
        return false;
    struct sequence sequence = {.db = db};
    sqlite3_stmt *row =
        sequence_query(&sequence, "SELECT number, label, directory FROM _run ORDER BY 1");
    while (sequence_step(&sequence, row))
        ARRAY_PUSH(list, (struct input_run){sqlite3_column_int64(row, 0),
                                            copy_of(sqlite3_column_text(row, 1)),
                                            copy_of(sqlite3_column_text(row, 2)), 0});
    const bool listed = sequence.failure == NULL && list->count > 0;
    sequence_free(&sequence);
    return listed ||
           error_set(error, "%s: the database is truncated or damaged; import its traces again",
                     file->name);
}

static bool is_called(const struct input_run *run, const char *word)
{
    char number[sizeof "-9223372036854775808"];
    snprintf(number, sizeof number, "%" PRId64, run->number);
    return strcmp(number, word) == 0 || (run->label != NULL && strcmp(run->label, word) == 0);
}

static bool keep_called(run_list *list, const char *word, const char *name, struct error *error)
{
    run_list kept = {0};
    for (size_t index = 0; index < list->count; index++) {
        const struct input_run *run = &list->items[index];
        if (is_called(run, word))
            ARRAY_PUSH(&kept, copy_run(run));
    }
    if (kept.count == 0)
        return error_set(error, "%s: no run has the number or label '%s'; the last is run %" PRId64,
                         name, word, list->count > 0 ? ARRAY_LAST(list)->number : 0);
    run_list_free(list);
    *list = kept;
    return true;
}

bool runs_list(struct runs *runs, const char *const *inputs, size_t count,
               const struct load_options *options, struct error *error)
{
    *runs = (struct runs){0};
    occupy_standard_descriptors();
    bool listed = plan_make(&runs->plan, inputs, count, options, error);
    if (listed && runs->plan.database != NULL)
        listed = await_append(runs->plan.database, options, error) && list_stored(runs, error);
    for (size_t index = 0; listed && index < runs->plan.runs.count; index++)
        ARRAY_PUSH(&runs->list, copy_run(&runs->plan.runs.items[index]));
    if (listed && options->run != NULL)
        listed = keep_called(&runs->list, options->run, inputs[0], error);
    if (!listed)
        runs_free(runs);
    return listed;
}

static sqlite3 *open_stored(struct runs *runs, int64_t number, struct error *error)
{
    sqlite3 *db = runs_open_database(runs, error);
    if (db == NULL || merge_show_run(db, number, runs->plan.database->name, error))
        return db;
    sqlite3_close(db);
    return NULL;
}

sqlite3 *runs_open(struct runs *runs, size_t index, const struct load_options *options,
                   struct error *error)
{
    const struct input_run *run = &runs->list.items[index];
    sqlite3 *db = runs->plan.database != NULL
                      ? open_stored(runs, run->number, error)
                      : assemble_temporary(&runs->plan, run, 1, options, error);
    if (db != NULL && warn_of_diagnostics(db, options, error))
        return db;
    sqlite3_close(db);
    return NULL;
}

void runs_free(struct runs *runs)
{
    sqlite3_close(runs->listed_from);
    runs->listed_from = NULL;
    run_list_free(&runs->list);
    plan_free(&runs->plan);
}

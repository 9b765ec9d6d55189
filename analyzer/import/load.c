#include "analyzer/import/load.h"

#include "analyzer/db/database.h"
#include "analyzer/import/append.h"
#include "analyzer/import/assemble.h"
#include "analyzer/import/fingerprint.h"
#include "analyzer/import/packed/packing.h"
#include "analyzer/import/runs.h"
#include "analyzer/import/warnings.h"

#include <inttypes.h>
#include <sys/stat.h>

static sqlite3 *open_summed(struct runs *runs, const struct load_options *options,
                            struct error *error)
{
    const struct plan *plan = &runs->plan;
    sqlite3 *db = plan->database != NULL ? runs_open_database(runs, error)
                                         : assemble_temporary(plan, runs->list.items,
                                                              runs->list.count, options, error);
    if (db == NULL || !warn_of_diagnostics(db, options, error)) {
        sqlite3_close(db);
        return NULL;
    }
    load_warn(options, "%zu runs are summed; --run NUMBER or --run LABEL picks one",
              runs->list.count);
    return db;
}

sqlite3 *load_open(const char *const *inputs, size_t count, const struct load_options *options,
                   struct error *error)
{
    struct runs runs;
    if (!runs_list(&runs, inputs, count, options, error))
        return NULL;
    sqlite3 *db = NULL;
    if (runs.list.count == 1)
        db = runs_open(&runs, 0, options, error);
    else if (options->run == NULL)
        db = open_summed(&runs, options, error);
    else
        error_set(error,
                  "%s: %zu runs have the label '%s', from run %" PRId64 " to run %" PRId64
                  "; give --run a number",
                  inputs[0], runs.list.count, options->run, runs.list.items[0].number,
                  ARRAY_LAST(&runs.list)->number);
    runs_free(&runs);
    return db;
}

static bool copy_database(const struct draft *draft, const struct input_file *file,
                          const struct load_options *options, struct error *error)
{
    if (options->append || options->label != NULL || options->run != NULL ||
        sink_filter_is_set(&options->filter))
        return error_set(
            error,
            "%s: a database is only copied whole; --append, --label, --run and the filters "
            "need its traces",
            file->name);
    sqlite3 *source = input_database_open(file, error);
    const bool copied =
        source != NULL && database_copy(source, draft->descriptor, draft->target, error);
    sqlite3_close(source);
    return copied;
}

static bool write_draft(struct draft *draft, struct runs *runs, const struct load_options *options,
                        struct error *error)
{
    if (runs->plan.database != NULL)
        return copy_database(draft, runs->plan.database, options, error) &&
               warn_of_file(draft->descriptor, draft->target, options, error) &&
               draft_publish(draft, error);
    if (!fingerprints_take(&runs->plan, options, error))
        return false;
    const struct assembly assembly = {
        .plan = &runs->plan,
        .runs = runs->list.items,
        .run_count = runs->list.count,
        .options = options,
        .descriptor = draft->descriptor,
        .name = draft->target,
        .draft = draft,
    };
    if (options->append)
        return append_runs(draft, &assembly, error);
    return assemble(&assembly, error) &&
           warn_of_file(draft->descriptor, draft->target, options, error) &&
           draft_publish(draft, error);
}

bool load_import(const char *const *inputs, size_t count, const char *target,
                 const struct load_options *options, struct error *error)
{
    occupy_standard_descriptors();
    struct stat status;
    if (options->append && stat(target, &status) == 0 && S_ISREG(status.st_mode) &&
        packing_of_file(target) != PACKING_NONE)
        return error_set(error, "%s: " PACKED_IS_UNCHANGEABLE, target);
    struct draft draft;
    if (options->append ? !draft_open_append(&draft, target, error)
                        : !draft_open(&draft, target, options->replace, error))
        return false;
    struct runs runs;
    bool imported = runs_list(&runs, inputs, count, options, error);
    if (imported) {
        imported = write_draft(&draft, &runs, options, error);
        runs_free(&runs);
    }
    draft_close(&draft);
    return imported;
}

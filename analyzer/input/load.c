#include "analyzer/input/load.h"

#include "analyzer/db/database.h"
#include "analyzer/db/draft.h"
#include "analyzer/input/assemble.h"
#include "analyzer/input/warnings.h"

sqlite3 *load_open(const char *const *inputs, size_t count, const struct load_options *options,
                   struct error *error)
{
    occupy_standard_descriptors();
    struct plan plan;
    sqlite3 *db = NULL;
    if (plan_make(&plan, inputs, count, options, error))
        db = plan.database != NULL
                 ? input_database_open(plan.database, error)
                 : assemble_temporary(&plan, plan.runs.items, plan.runs.count, options, error);
    plan_free(&plan);
    if (db != NULL)
        warn_of_diagnostics(db, 0, options);
    return db;
}

static bool fill_draft(const struct draft *draft, const struct plan *plan,
                       const struct load_options *options, struct error *error)
{
    if (plan->database == NULL)
        return assemble(&(struct assembly){plan, plan->runs.items, plan->runs.count, options,
                                           draft->descriptor, draft->target},
                        error);
    sqlite3 *source = input_database_open(plan->database, error);
    const bool copied =
        source != NULL && database_copy(source, draft->descriptor, draft->target, error);
    sqlite3_close(source);
    return copied;
}

static bool publish_draft(struct draft *draft, const struct load_options *options,
                          struct error *error)
{
    sqlite3 *db = database_open_descriptor(draft->descriptor, draft->target, error);
    if (db == NULL)
        return false;
    warn_of_diagnostics(db, 0, options);
    sqlite3_close(db);
    return draft_publish(draft, error);
}

bool load_import(const char *const *inputs, size_t count, const char *target,
                 const struct load_options *options, struct error *error)
{
    occupy_standard_descriptors();
    struct draft draft;
    if (!draft_open(&draft, target, options->replace, error))
        return false;
    struct plan plan;
    const bool imported = plan_make(&plan, inputs, count, options, error) &&
                          fill_draft(&draft, &plan, options, error) &&
                          publish_draft(&draft, options, error);
    plan_free(&plan);
    draft_close(&draft);
    return imported;
}

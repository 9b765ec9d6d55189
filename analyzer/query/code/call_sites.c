#include "analyzer/query/code/call_sites.h"

#include "analyzer/query/code/stacks.h"
#include "analyzer/query/rows.h"
#include "analyzer/sink/digest/digest.h"

struct giver {
    void (*take)(void *context, const struct call_site *site);
    void *context;
    struct columns *calls;
    size_t cost, companion_cost; /* their columns */
};

static void give(const struct giver *giver, sqlite3_stmt *row, int64_t cost, int64_t companion_cost,
                 bool estimated)
{
    const struct call_site site = {sequence_text(row, 0), sequence_text(row, 1),
                                   row_number(row, 2),    cost,
                                   companion_cost,        estimated};
    if (cost > 0 || companion_cost > 0)
        giver->take(giver->context, &site);
}

static void take_summed(void *context, sqlite3_stmt *row)
{
    give(context, row, sqlite3_column_int64(row, 3), sqlite3_column_int64(row, 4),
         sqlite3_column_int(row, 5) != 0);
}

static void take_frame(void *context, sqlite3_stmt *row)
{
    const struct giver *giver = context;
    struct columns *calls = giver->calls;
    const int64_t frame = row_number(row, 3);
    size_t low = 0;
    for (size_t high = calls->rows; low < high;) {
        const size_t middle = (low + high) / 2;
        if (columns_at(calls, CALL_FRAME, middle) < frame)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < calls->rows && columns_at(calls, CALL_FRAME, low) == frame)
        give(giver, row, columns_at(calls, giver->cost, low),
             columns_at(calls, giver->companion_cost, low),
             columns_at(calls, CALL_ESTIMATED, low) != 0);
}

/* For `%z`. */
static char *has_address_of(const char *function)
{
    return function == NULL
               ? sqlite3_mprintf("1")
               : sqlite3_mprintf("address IN (SELECT address FROM _frame WHERE function"
                                 " IN (SELECT id FROM _code_text WHERE text = %Q))",
                                 function);
}

bool call_sites_each(sqlite3 *db, const struct measure *measure, const char *function,
                     void (*take)(void *context, const struct call_site *site), void *context,
                     struct error *error)
{
    const struct measure *companion = measure_companion(measure);
    struct giver giver = {take, context, .cost = CALL_FIGURES + digest_figure(measure),
                          .companion_cost = CALL_FIGURES + digest_figure(companion)};
    if (!stacks_tell_call_sites(measure))
        return rows_formatted(
            db, take_summed, &giver, error,
            "SELECT module, build_id, address, %s, %s, estimated FROM %s WHERE %z", measure->weight,
            companion->weight, measure->weights->call_sites, has_address_of(function));
    struct digest *digest = digest_open(db);
    giver.calls = digest_part(digest, measure->weights, DIGEST_CALLS);
    const bool loaded = (giver.calls == NULL ||
                         rows_formatted(db, take_frame, &giver, error,
                                        "SELECT path, build_id, address, f.id FROM frame f"
                                        " JOIN (SELECT DISTINCT id, path, build_id FROM module) m"
                                        " ON m.id = module_id WHERE position = 0 AND %z",
                                        has_address_of(function))) &&
                        digest_check(digest, error);
    digest_close(digest);
    return loaded;
}

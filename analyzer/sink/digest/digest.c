#include "analyzer/sink/digest/digest.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/workers.h"
#include "analyzer/db/descriptor_vfs.h"

enum {
    FEW_STACKS = 20000, /* whose digest is made in the time of a key */
    /* Raise it with any change of the parts, their columns or the weights' figures. A digest of
     * another layout is not used. */
    LAYOUT = 1,
};

static int number_of(const struct weights *weights, enum digest_part part)
{
    return 1 + (weights->has_heaps ? DIGEST_PARTS : 0) + (int)part;
}

static size_t count_columns(const struct weights *weights, enum digest_part part)
{
    const size_t figures = digest_count_figures(weights);
    return part == DIGEST_CALLS     ? CALL_FIGURES + figures
           : part == DIGEST_EDGES   ? EDGE_FIGURES + EDGE_SUMS * figures
           : part == DIGEST_LEADERS ? LEADER_FIGURES + figures
                                    : FUNCTION_FIGURES + 2 * figures;
}

/* `tree` is one of this source's functions, for its edges; or else empty. */
static struct columns make_part(struct digest_source *source, enum digest_part part,
                                struct columns *tree)
{
    switch (part) {
    case DIGEST_CALLS:
        return digest_calls(source);
    case DIGEST_LEADERS:
        return digest_leaders(source);
    case DIGEST_EDGES:
        if (tree->blocks == NULL)
            *tree = digest_functions(source, false);
        return digest_edges(tree, source->names.texts.count);
    default:
        return digest_functions(source, part == DIGEST_FUNCTIONS_BY_PATH);
    }
}

static bool has_one_path(const struct digest_source *source)
{
    for (size_t share = 1; share < source->shares.count; share++)
        if (source->shares.items[share].path != source->shares.items[0].path)
            return false;
    return true;
}

/* The tree of an only path is also that of all functions, and is stored once. */
static bool is_worth_storing(const struct digest_source *source, const struct weights *weights,
                             enum digest_part part)
{
    if (weights->has_heaps)
        return part != DIGEST_FUNCTIONS_BY_PATH;
    return part != DIGEST_LEADERS && (part != DIGEST_FUNCTIONS || !has_one_path(source));
}

struct part_job {
    struct job base;
    struct digest_source *source;
    enum digest_part part;
    struct columns columns;
};

static void run_job(struct job *base)
{
    struct part_job *job = (struct part_job *)base;
    job->columns = make_part(job->source, job->part, &(struct columns){0});
}

/* The parts that need only the source are made side by side. */
static void store_parts(struct sequence *sql, struct digest_source *source,
                        const struct weights *weights)
{
    struct workers *workers = workers_create();
    struct part_job jobs[DIGEST_PARTS];
    for (enum digest_part part = 0; part < DIGEST_PARTS; part++) {
        jobs[part] = (struct part_job){.base.run = run_job, .source = source, .part = part};
        if (part < DIGEST_EDGES && is_worth_storing(source, weights, part))
            workers_submit(workers, &jobs[part].base);
    }
    struct columns *tree =
        &jobs[weights->has_heaps ? DIGEST_FUNCTIONS : DIGEST_FUNCTIONS_BY_PATH].columns;
    for (enum digest_part part = 0; part < DIGEST_PARTS; part++) {
        if (!is_worth_storing(source, weights, part))
            continue;
        if (part < DIGEST_EDGES)
            workers_await(workers, &jobs[part].base);
        else
            jobs[part].columns = make_part(source, part, tree);
        columns_store(&jobs[part].columns, sql, number_of(weights, part));
    }
    for (enum digest_part part = 0; part < DIGEST_PARTS; part++)
        columns_free(&jobs[part].columns);
    workers_free(workers);
}

void digest_store(struct sequence *sql)
{
    if (sequence_number(sql, "SELECT max(id) FROM _stack") <= FEW_STACKS)
        return;
    /* It holds for so many runs: one more leaves it unused. */
    sequence_run(sql, "INSERT INTO _stack_digest SELECT 0, count(*), %d FROM _run", LAYOUT);
    struct digest_source source = {0};
    EACH_MEASURE (lead) {
        if (lead->weights == NULL || lead != weights_lead(lead->weights))
            continue;
        digest_source_read(&source, sql, lead->weights);
        if (sql->failure == NULL)
            store_parts(sql, &source, lead->weights);
    }
    digest_source_free(&source);
}

struct digest *digest_open(sqlite3 *db)
{
    struct digest *digest = memory_zeroed(1, sizeof *digest);
    *digest = (struct digest){.sql.db = db, .users = 1};
    /* A layer has put a table of its own in `temp`, if the file lacks one or shows only a part. */
    digest->is_stored =
        !sequence_number(&digest->sql, "SELECT 1 FROM sqlite_temp_schema WHERE name IN ('_stack',"
                                       " '_frame', '_stack_time', '_stack_alloc', '_code_text',"
                                       " '_heap', '_stack_digest')") &&
        sequence_number(&digest->sql,
                        "SELECT base = (SELECT count(*) FROM main._run)"
                        " FROM main._stack_digest WHERE id = 0 AND data = %d",
                        LAYOUT);
    return digest;
}

struct digest *digest_share(struct digest *digest)
{
    digest->users++;
    return digest;
}

void digest_close(struct digest *digest)
{
    if (digest == NULL || --digest->users > 0)
        return;
    for (size_t kind = 0; kind < COUNT_OF(digest->parts); kind++)
        for (size_t part = 0; part < DIGEST_PARTS; part++)
            columns_free(&digest->parts[kind][part]);
    intern_free(&digest->names);
    sequence_free(&digest->sql);
    free(digest);
}

static bool find_part(struct digest *digest, const struct weights *weights, enum digest_part part)
{
    struct columns *columns = &digest->parts[weights->has_heaps][part];
    return columns->blocks != NULL ||
           (digest->is_stored && columns_open(columns, &digest->sql, number_of(weights, part),
                                              count_columns(weights, part)));
}

struct columns *digest_part(struct digest *digest, const struct weights *weights,
                            enum digest_part part)
{
    struct columns *parts = digest->parts[weights->has_heaps];
    struct columns *by_path = &parts[DIGEST_FUNCTIONS_BY_PATH];
    if (find_part(digest, weights, part))
        return &parts[part];
    if (part == DIGEST_FUNCTIONS && find_part(digest, weights, DIGEST_FUNCTIONS_BY_PATH) &&
        by_path->rows > 0 && columns_at(by_path, FUNCTION_CHILDREN, 0) <= 1)
        return by_path;
    struct digest_source source = {0};
    digest_source_read(&source, &digest->sql, weights);
    struct columns tree = {0};
    if (digest->sql.failure == NULL)
        parts[part] = make_part(&source, part, &tree);
    columns_free(&tree);
    digest_source_free(&source);
    return digest->sql.failure == NULL ? &parts[part] : NULL;
}

const struct intern_table *digest_names(struct digest *digest)
{
    if (digest->names.texts.count == 0) {
        digest_read_names(&digest->sql, &digest->names, NULL);
        if (digest->sql.failure != NULL)
            intern_free(&digest->names);
    }
    return &digest->names;
}

bool digest_check(struct digest *digest, struct error *error)
{
    const char *path = digest->sql.failure != NULL ? descriptor_vfs_path(digest->sql.db) : NULL;
    const bool is_well =
        digest->sql.failure == NULL ||
        error_set(error, "%s: cannot be read: %s", path != NULL ? path : "the temporary database",
                  digest->sql.failure);
    sequence_reset(&digest->sql);
    return is_well;
}

size_t digest_figure(const struct measure *measure)
{
    size_t figure = 0;
    for (const struct measure *each = weights_lead(measure->weights);
         each != measure_total(measure); each = weights_next(measure->weights, each, false))
        figure++;
    return figure;
}

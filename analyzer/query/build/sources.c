#include "analyzer/query/build/sources.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"
#include "analyzer/db/schema.h"
#include "analyzer/query/build/best.h"
#include "analyzer/query/build/scan.h"
#include "analyzer/query/rows.h"

#include <errno.h>
#include <string.h>

struct listing {
    struct sequence sql;
    struct build_request request;
    const struct build_costs *costs;
    struct build_origins origins;
    struct build *build;
};

static char *copy_of(const struct intern_table *table, uint32_t id)
{
    return memory_format("%s", intern_text(table, id));
}

static char *filed_copy_of(struct listing *listing, const struct filed_texts *texts, uint32_t id)
{
    char *text = filed_texts_read(texts, id);
    if (text == NULL)
        sequence_fail(&listing->sql, "%s: %s", scratch_directory(), strerror(errno));
    return text != NULL ? text : memory_zeroed(1, 1);
}

static void take_sum(struct build_row *row, const struct build_sum *sum)
{
    row->count = sum->count;
    row->total_dur = sum->dur;
    row->alloc_bytes = sum->has_bytes ? sum->bytes : QUERY_UNKNOWN;
}

static void offer_sum(struct best_rows *best, enum build_section section,
                      const struct build_sum *sum, size_t index)
{
    if (!build_lists[section].by_allocation)
        best_offer(best, sum->dur, index);
    else if (sum->bytes > 0)
        best_offer(best, sum->bytes, index);
}

struct file_sums {
    const struct intern_table *names;
    ARRAY(struct file_sum {
        uint32_t name;
        int64_t dur;
    })
    list;
};

static void make_file(void *context, size_t index, struct build_row *row)
{
    const struct file_sums *files = context;
    row->name = copy_of(files->names, files->list.items[index].name);
    row->total_dur = files->list.items[index].dur;
}

/* An input is named by the first of its tracks that has either end. */
static void list_files(struct listing *listing, enum build_section section)
{
    struct file_sums files = {.names = &listing->origins.files};
    struct map numbers_by_input = {0};
    for (size_t index = 0; index < listing->costs->tracks.count; index++) {
        const struct build_track *track = &listing->costs->tracks.items[index];
        if (!track->has_ends)
            continue;
        const struct track_origin *origin = &listing->origins.tracks.items[index];
        const uint64_t number =
            map_get_or_add(&numbers_by_input, (uint64_t)origin->input_id, files.list.count + 1);
        if (files.list.count == 0 || number > files.list.count)
            ARRAY_PUSH(&files.list, (struct file_sum){.name = origin->file});
        saturating_add(&files.list.items[number - 1].dur,
                       section == BUILD_FRONTEND ? track->frontend_dur : track->backend_dur);
    }
    struct best_rows best = {.limit = listing->request.limit};
    struct build_row total = build_row_unknown();
    total.count = (int64_t)files.list.count;
    total.total_dur = 0;
    for (size_t index = 0; index < files.list.count; index++) {
        saturating_add(&total.total_dur, files.list.items[index].dur);
        if (files.list.items[index].dur > 0)
            best_offer(&best, files.list.items[index].dur, index);
    }
    best_finish(&best, make_file, &files, &listing->build->sections[section]);
    if (files.list.count > 0) {
        total.name = memory_format("%s", build_lists[section].word);
        ARRAY_PUSH(&listing->build->sections[BUILD_TOTAL].rows, total);
    }
    map_free(&numbers_by_input);
    ARRAY_FREE(&files.list);
}

static bool is_system(struct listing *listing, const char *header)
{
    return sequence_number(&listing->sql, "SELECT %s FROM (SELECT %Q AS header)",
                           schema_part_text("is_system"), header) != 0;
}

static void make_header(void *context, size_t index, struct build_row *row)
{
    const struct includes *includes = &((struct listing *)context)->costs->includes;
    row->name = copy_of(&includes->header_paths, (uint32_t)index + 1);
    take_sum(row, &includes->headers.items[index].sum);
}

static void list_headers(struct listing *listing, enum build_section section)
{
    const struct includes *includes = &listing->costs->includes;
    struct best_rows best = {.limit = listing->request.limit};
    for (uint32_t id = 1; id <= includes->headers.count; id++) {
        const struct header_sum *header = &includes->headers.items[id - 1];
        if (header->is_direct && !(listing->request.own_headers &&
                                   is_system(listing, intern_text(&includes->header_paths, id))))
            offer_sum(&best, section, &header->sum, id - 1);
    }
    best_finish(&best, make_header, listing, &listing->build->sections[section]);
}

struct placed_chain {
    uint64_t place; /* of its header */
    struct build_row row;
};

static int compare_chains(const void *left, const void *right)
{
    const struct placed_chain *a = left;
    const struct placed_chain *b = right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    if (a->row.count != b->row.count)
        return figure_order(a->row.count, b->row.count, false);
    if (a->row.total_dur != b->row.total_dur)
        return figure_order(a->row.total_dur, b->row.total_dur, false);
    if (a->row.via == NULL || b->row.via == NULL)
        return (a->row.via != NULL) - (b->row.via != NULL);
    return strcmp(a->row.via, b->row.via);
}

typedef ARRAY(struct placed_chain) placed_chains;

/* Joins it to an earlier one that reads the same. */
static void add_chain(placed_chains *chains, struct intern_table *keys, struct placed_chain chain)
{
    char *key = memory_format("%ju%s%s", (uintmax_t)chain.place, chain.row.via != NULL ? " " : "",
                              chain.row.via != NULL ? chain.row.via : "");
    const uint32_t number = intern(keys, key, strlen(key));
    free(key);
    if (chains->count == 0 || number > chains->count) {
        ARRAY_PUSH(chains, chain);
        return;
    }
    chains->items[number - 1].row.count += chain.row.count;
    saturating_add(&chains->items[number - 1].row.total_dur, chain.row.total_dur);
    free(chain.row.name);
    free(chain.row.via);
}

static void list_chains(struct listing *listing)
{
    const struct includes *includes = &listing->costs->includes;
    const struct build_ranking *shown = &listing->build->sections[BUILD_HEADER];
    struct map places = {0};
    for (size_t index = 0; index < shown->rows.count; index++) {
        const char *name = shown->rows.items[index].name;
        map_add(&places, intern_find(&includes->header_paths, name, strlen(name)), index + 1);
    }
    placed_chains chains = {0};
    struct intern_table keys = {0};
    for (size_t index = 0; index < includes->chain_sums.count; index++) {
        const struct chain_sum *sum = &includes->chain_sums.items[index];
        struct placed_chain chain = {map_get(&places, sum->header), build_row_unknown()};
        if (chain.place == 0)
            continue;
        chain.row.name = copy_of(&includes->header_paths, sum->header);
        chain.row.via = includes_chain_text(includes, sum->chain);
        chain.row.count = sum->sum.count;
        chain.row.total_dur = sum->sum.dur;
        add_chain(&chains, &keys, chain);
    }
    if (chains.count > 0)
        qsort(chains.items, chains.count, sizeof *chains.items, compare_chains);
    for (size_t index = 0; index < chains.count; index++)
        ARRAY_PUSH(&listing->build->sections[BUILD_CHAIN].rows, chains.items[index].row);
    ARRAY_FREE(&chains);
    intern_free(&keys);
    map_free(&places);
}

/* A sum for each of the texts. */
struct named_sums {
    struct listing *listing;
    const struct filed_texts *texts;
    const struct build_sum *sums;
};

static void make_named(void *context, size_t index, struct build_row *row)
{
    const struct named_sums *named = context;
    row->name = filed_copy_of(named->listing, named->texts, (uint32_t)index + 1);
    take_sum(row, &named->sums[index]);
}

static void list_named(struct listing *listing, enum build_section section,
                       const struct filed_texts *texts, const struct build_sum *sums)
{
    struct best_rows best = {.limit = listing->request.limit};
    for (size_t index = 0; index < texts->list.count; index++)
        if (sums[index].count > 0)
            offer_sum(&best, section, &sums[index], index);
    best_finish(&best, make_named, &(struct named_sums){listing, texts, sums},
                &listing->build->sections[section]);
}

static uint32_t file_of_place(struct listing *listing, struct function_place place)
{
    const struct track_origin *origin = &listing->origins.tracks.items[place.track - 1];
    const uint32_t only = build_track_module(&listing->costs->tracks.items[place.track - 1]);
    const uint32_t module = only != 0 ? only : place.module;
    if (origin->has_target || module == 0)
        return origin->file;
    const char *path = intern_text(&listing->costs->modules, module);
    char *forward = with_forward_slashes(path, strlen(path));
    const uint32_t file = intern(&listing->origins.files, forward, strlen(forward));
    free(forward);
    return file;
}

struct function_rows {
    struct listing *listing;
    ARRAY(struct function_row {
        uint32_t function;
        uint32_t file;
        int64_t dur;
    })
    list;
};

/* Several places may be one file. */
static void join_places(struct listing *listing, struct function_rows *rows)
{
    const struct build_costs *costs = listing->costs;
    uint32_t *files = memory_zeroed(costs->places.count + 1, sizeof *files);
    for (size_t index = 0; index < costs->places.count; index++)
        files[index] = file_of_place(listing, costs->places.items[index]);
    struct map numbers = {0};
    for (size_t index = 0; index < costs->function_sums.count; index++) {
        const struct function_sum *sum = &costs->function_sums.items[index];
        const struct function_row row = {sum->function, files[sum->place - 1], sum->dur};
        const uint64_t number =
            map_get_or_add(&numbers, map_pair(row.function, row.file), rows->list.count + 1);
        if (rows->list.count == 0 || number > rows->list.count)
            ARRAY_PUSH(&rows->list, row);
        else
            saturating_add(&rows->list.items[number - 1].dur, row.dur);
    }
    map_free(&numbers);
    free(files);
}

static void make_function(void *context, size_t index, struct build_row *row)
{
    const struct function_rows *rows = context;
    const struct function_row *function = &rows->list.items[index];
    row->name =
        filed_copy_of(rows->listing, &rows->listing->costs->functions.texts, function->function);
    row->file = copy_of(&rows->listing->origins.files, function->file);
    row->total_dur = function->dur;
}

static void list_functions(struct listing *listing)
{
    const struct build_names *names = &listing->costs->functions;
    struct function_rows rows = {.listing = listing};
    join_places(listing, &rows);
    struct build_sum *sets = memory_zeroed(names->family_texts.list.count + 1, sizeof *sets);
    struct best_rows best = {.limit = listing->request.limit};
    for (size_t index = 0; index < rows.list.count; index++) {
        const struct function_row *row = &rows.list.items[index];
        const uint32_t family = names->families.items[row->function - 1];
        best_offer(&best, row->dur, index);
        if (family != 0)
            build_sum_add(&sets[family - 1], &(struct build_sum){.count = 1, .dur = row->dur});
    }
    best_finish(&best, make_function, &rows, &listing->build->sections[BUILD_FUNCTION]);
    list_named(listing, BUILD_FUNCTION_SET, &names->family_texts, sets);
    free(sets);
    ARRAY_FREE(&rows.list);
}

static void list_all(struct listing *listing)
{
    const struct build_costs *costs = listing->costs;
    list_files(listing, BUILD_FRONTEND);
    list_files(listing, BUILD_BACKEND);
    list_headers(listing, BUILD_HEADER);
    list_headers(listing, BUILD_HEADER_MEMORY);
    list_chains(listing);
    list_named(listing, BUILD_TEMPLATE, &costs->templates.texts, costs->template_sums.items);
    list_named(listing, BUILD_TEMPLATE_MEMORY, &costs->templates.texts, costs->template_sums.items);
    list_named(listing, BUILD_TEMPLATE_SET, &costs->templates.family_texts, costs->set_sums.items);
    list_functions(listing);
}

bool build_load_sources(sqlite3 *db, struct build_request request, struct build *build,
                        struct error *error)
{
    struct build_costs own = {0};
    struct build_costs *costs = request.costs != NULL ? request.costs : &own;
    struct listing listing = {.sql.db = db, .request = request, .costs = costs, .build = build};
    build_scan(&listing.sql, costs, &listing.origins);
    if (listing.sql.failure == NULL)
        list_all(&listing);
    build_origins_free(&listing.origins);
    build_costs_free(&own);
    return rows_end(&listing.sql, error);
}

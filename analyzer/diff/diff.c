#include "analyzer/diff/diff.h"

#include "analyzer/base/memory.h"
#include "analyzer/diff/change.h"
#include "analyzer/diff/conditions.h"
#include "analyzer/diff/matching.h"
#include "analyzer/diff/names.h"
#include "analyzer/diff/readings.h"
#include "analyzer/query/given.h"
#include "analyzer/query/processes.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

struct tally {
    struct diff_row row;
    bool in_old;
    bool in_new;
    double variance; /* of the change, from sampling */
};

struct comparison {
    const struct diff_request *request;
    struct diff *diff;
    const struct measure *measure;
    measure_list *counters;    /* of each run */
    size_t run_count;          /* the old ones, then the new */
    struct readings *runs;     /* run_count of them */
    struct intern_table texts; /* as the runs give them */
    uint32_t *stable_texts;    /* for each of those, its id in diff->texts */
    struct renamings renamings;
    ARRAY(struct tally) tallies;
    ARRAY(int64_t) values; /* run_count for each tally */
    struct map tallies_by_key;
};

const char *diff_default_measure(sqlite3 *run, enum row_key by, struct error *error)
{
    const struct measure *measure = &measures[FIGURE_ALLOC_BYTES];
    int64_t recorded = 0;
    if (!key_is_code(by))
        return measures[FIGURE_TOTAL_DUR].name;
    /* A gate on a recording that lacks stacks must say so, and not judge something else. */
    if (!processes_count(run, &recorded, error) ||
        (recorded == 0 && !measure_of_code(run, &measure, error)))
        return NULL;
    return measure_self(measure)->name;
}

static bool has_measure(const struct readings *run)
{
    for (size_t i = 0; i < run->list.count; i++)
        if (run->list.items[i].value != QUERY_UNKNOWN)
            return true;
    return false;
}

/* A run without the measure would look like one that cost nothing, and pass any gate. */
static bool check_measure(const struct comparison *comparison, struct error *error)
{
    struct diff *diff = comparison->diff;
    const char *measure = comparison->request->measure;
    size_t lacking = 0;
    size_t first = 0;
    for (size_t run = comparison->run_count; run-- > 0;) {
        if (!has_measure(&comparison->runs[run])) {
            lacking++;
            first = run;
        }
    }
    const bool is_counter = comparison->measure->origin == FROM_COUNTERS;
    const enum row_key by = comparison->request->by;
    char hint[100] = "";
    if (key_is_code(by) && comparison->measure->weights->recorded_by != NULL)
        snprintf(hint, sizeof hint, " by %s; those need %s", row_key_names[by],
                 comparison->measure->weights->recorded_by);
    if (by == BY_FILE)
        snprintf(hint, sizeof hint, " by file; a recorded build has them all");
    if (lacking == comparison->run_count)
        return error_set(error, "neither side has '%s' figures%s", measure, hint);
    const bool is_old = first < diff->old_runs;
    const char *side = is_old ? "old" : "new";
    const size_t number = (is_old ? first : first - diff->old_runs) + 1;
    if (lacking > 0 && !is_counter)
        return error_set(error, "run %zu of the %s side has no '%s' figures%s", number, side,
                         measure, hint);
    if (lacking > 0)
        diff_warn(diff, memory_format("run %zu of the %s side has no counter '%s'; it counts as 0",
                                      number, side, measure));
    return true;
}

static struct intern_table paths_in(const struct comparison *comparison, size_t run)
{
    struct intern_table paths = {0};
    for (size_t i = 0; i < comparison->runs[run].list.count; i++) {
        const struct reading *reading = &comparison->runs[run].list.items[i];
        names_collect_paths(intern_text(&comparison->texts, reading->name), &paths);
        if (reading->detail)
            names_collect_paths(intern_text(&comparison->texts, reading->detail), &paths);
    }
    return paths;
}

static void choose_prefixes(const struct comparison *comparison)
{
    struct intern_table *prefixes = &comparison->diff->prefixes;
    for (const char *given = comparison->request->prefixes; given && *given;) {
        const char *end = strchrnul(given, ':');
        size_t size = (size_t)(end - given);
        while (size > 0 && given[size - 1] == '/')
            size--;
        if (size > 0)
            intern(prefixes, given, size);
        given = *end ? end + 1 : end;
    }
    if (comparison->request->exact_names)
        return;
    struct intern_table last = paths_in(comparison, comparison->run_count - 1);
    for (size_t run = 0; run + 1 < comparison->run_count; run++) {
        struct intern_table paths = paths_in(comparison, run);
        names_find_prefixes(&paths, &last, prefixes);
        intern_free(&paths);
    }
    intern_free(&last);
}

/* A program's spans are named after it. */
static const char *under_new_name(const struct comparison *comparison, const char *text)
{
    const uint32_t id = intern_find(&comparison->renamings.old, text, strlen(text));
    if (id == 0)
        return text;
    const char *renamed = intern_text(&comparison->renamings.new, id);
    if (id > comparison->renamings.programs)
        return renamed;
    char *both = memory_format("%s with %s", text, renamed);
    intern(&comparison->diff->renamings, both, strlen(both));
    free(both);
    return renamed;
}

static void stabilize_texts(struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    const size_t count = comparison->texts.texts.count;
    comparison->stable_texts = memory_zeroed(count + 1, sizeof *comparison->stable_texts);
    for (uint32_t id = 1; id <= count; id++) {
        const char *text = under_new_name(comparison, intern_text(&comparison->texts, id));
        char *relative = name_without_prefixes(text, &diff->prefixes);
        char *plain = comparison->request->exact_names ? NULL : name_without_stamps(relative);
        const char *stable = plain ? plain : relative;
        comparison->stable_texts[id] = intern(&diff->texts, stable, strlen(stable));
        free(plain);
        free(relative);
    }
}

static uint32_t add_tally(struct comparison *comparison, struct diff_row row)
{
    row.path_id = QUERY_UNKNOWN;
    ARRAY_PUSH(&comparison->tallies, (struct tally){.row = row});
    for (size_t run = 0; run < comparison->run_count; run++)
        ARRAY_PUSH(&comparison->values, QUERY_UNKNOWN);
    return (uint32_t)comparison->tallies.count - 1;
}

static uint32_t tally_for(struct comparison *comparison, const struct reading *reading,
                          uint32_t parent)
{
    const struct intern_table *texts = &comparison->diff->texts;
    const uint32_t name = comparison->stable_texts[reading->name];
    const uint32_t detail = comparison->stable_texts[reading->detail];
    /* A path has no detail, and nothing else has a parent. */
    const uint64_t key = map_pair(name, detail ? detail : parent);
    const uint32_t known = (uint32_t)map_get(&comparison->tallies_by_key, key);
    if (known)
        return known;
    map_add(&comparison->tallies_by_key, key, comparison->tallies.count);
    return add_tally(comparison,
                     (struct diff_row){
                         .name = intern_text(texts, name),
                         .detail = detail ? intern_text(texts, detail) : NULL,
                         .parent = parent,
                         .depth = parent ? comparison->tallies.items[parent].row.depth + 1 : 0,
                     });
}

static void merge_run(struct comparison *comparison, size_t run)
{
    const struct readings *readings = &comparison->runs[run];
    uint32_t *tallies = memory_zeroed(readings->list.count, sizeof *tallies);
    for (size_t i = 0; i < readings->list.count; i++) {
        const struct reading *reading = &readings->list.items[i];
        if (i > 0)
            tallies[i] = tally_for(comparison, reading, tallies[reading->parent]);
        struct tally *tally = &comparison->tallies.items[tallies[i]];
        *(run < comparison->diff->old_runs ? &tally->in_old : &tally->in_new) = true;
        const struct diff *diff = comparison->diff;
        const double runs = (double)(run < diff->old_runs ? diff->old_runs : diff->new_runs);
        tally->variance += reading->variance / (runs * runs);
        tally->row.measured |= reading->value != QUERY_UNKNOWN;
        if (run + 1 == comparison->run_count && tally->row.path_id == QUERY_UNKNOWN)
            tally->row.path_id = reading->path_id;
        int64_t *value = &comparison->values.items[tallies[i] * comparison->run_count + run];
        *value = measure_add(comparison->measure, *value, reading->value);
    }
    free(tallies);
}

static void finish_rows(struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    for (size_t i = 0; i < comparison->values.count; i++)
        comparison->values.items[i] = figure_add(comparison->values.items[i], 0);
    diff->count = comparison->tallies.count;
    diff->rows = memory_zeroed(diff->count, sizeof *diff->rows);
    struct change_rule rule = change_rule_for(diff, diff->count);
    for (size_t i = 0; i < diff->count; i++) {
        const struct tally *tally = &comparison->tallies.items[i];
        struct diff_row *row = &diff->rows[i];
        *row = tally->row;
        row->presence = !tally->in_old ? DIFF_NEW : !tally->in_new ? DIFF_GONE : DIFF_IN_BOTH;
        change_measure(&rule, &comparison->values.items[i * comparison->run_count], tally->variance,
                       row);
    }
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct diff_row *a = (const struct diff_row *)context + *(const uint32_t *)left;
    const struct diff_row *b = (const struct diff_row *)context + *(const uint32_t *)right;
    int order = figure_order(llabs(a->change), llabs(b->change), false);
    if (!order)
        order = figure_order(a->new.median, b->new.median, false);
    if (!order)
        order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->detail ? a->detail : "", b->detail ? b->detail : "");
    return order ? order : (a > b) - (a < b);
}

static void sort_and_link(struct diff *diff)
{
    diff->order = memory_zeroed(diff->count, sizeof *diff->order);
    for (uint32_t i = 1; i < diff->count; i++)
        diff->order[i - 1] = i;
    qsort_r(diff->order, diff->count - 1, sizeof *diff->order, compare_rows, diff->rows);
    for (size_t i = diff->count - 1; i-- > 0;) {
        struct diff_row *row = &diff->rows[diff->order[i]];
        row->next_sibling = diff->rows[row->parent].first_child;
        diff->rows[row->parent].first_child = diff->order[i];
    }
}

static void compare(struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    choose_prefixes(comparison);
    stabilize_texts(comparison);
    add_tally(comparison, (struct diff_row){.name = ""});
    for (size_t run = 0; run < comparison->run_count; run++)
        merge_run(comparison, run);
    finish_rows(comparison);
    sort_and_link(diff);
    if (comparison->request->by == BY_DETAIL && diff->count == 1)
        diff_warn(diff, memory_format("no span has a detail, so only the whole is compared"));
}

static sqlite3 *run_at(struct diff_side old, struct diff_side new, size_t run)
{
    return run < old.count ? old.runs[run] : new.runs[run - old.count];
}

/* A counter of any run keeps its name, unless the table reserves that. */
static bool choose_measure(struct comparison *comparison, struct diff_side old,
                           struct diff_side new, struct error *error)
{
    const char *word = comparison->request->measure;
    const enum row_key by = comparison->request->by;
    const struct measure *listed = measure_find(word, by);
    const bool may_be_counter =
        by <= BY_PATH && !(listed && listed->is_reserved && strcmp(listed->name, word) == 0);
    for (size_t run = 0; may_be_counter && run < comparison->run_count; run++) {
        if (!counters_load(run_at(old, new, run), &comparison->counters[run], error))
            return false;
        if (!comparison->measure)
            comparison->measure = counters_find(&comparison->counters[run], word);
    }
    if (!comparison->measure)
        comparison->measure = listed;
    if (!comparison->measure && by > BY_PATH)
        return error_set(error, "%ss are compared on %s, not on '%s'", row_key_names[by],
                         measure_names(by, false).text, word);
    if (!comparison->measure)
        return error_set(error, "neither side has a counter '%s'; the other measures by %s are %s",
                         word, row_key_names[by], measure_names(by, false).text);
    comparison->diff->unit = comparison->measure->unit;
    comparison->diff->has_heaps = key_is_code(by) && comparison->measure->weights->has_heaps;
    return true;
}

/* Each run has a counter of its own, or none. */
static const struct measure *measure_in(const struct comparison *comparison, size_t run)
{
    static const struct measure absent = {.name = ""};
    if (comparison->measure->origin != FROM_COUNTERS)
        return comparison->measure;
    const struct measure *own =
        counters_find(&comparison->counters[run], comparison->request->measure);
    return own ? own : &absent;
}

bool diff_load(struct diff_side old, struct diff_side new, const struct diff_request *request,
               struct diff *diff, struct error *error)
{
    *diff = (struct diff){.old_runs = old.count,
                          .new_runs = new.count,
                          .risk = request->risk > 0 ? request->risk : ESTIMATE_RISK};
    struct comparison comparison = {request, diff, .run_count = old.count + new.count};
    comparison.runs = memory_zeroed(comparison.run_count, sizeof *comparison.runs);
    comparison.counters = memory_zeroed(comparison.run_count, sizeof *comparison.counters);
    bool loaded = choose_measure(&comparison, old, new, error);
    assert(comparison.run_count >= 2);
    for (size_t run = 0; loaded && run < comparison.run_count; run++)
        loaded = readings_load(run_at(old, new, run), measure_in(&comparison, run), request->by,
                               &comparison.texts, &comparison.runs[run], error);
    loaded = loaded && check_measure(&comparison, error) &&
             conditions_compare(old, new, diff, error) &&
             matching_count_pairs(old, new, request->is_paired, &diff->pairs, error) &&
             (request->exact_names || request->by > BY_PATH ||
              matching_find_renamings(old, new, &comparison.renamings, error));
    if (loaded)
        compare(&comparison);

    for (size_t run = 0; run < comparison.run_count; run++) {
        ARRAY_FREE(&comparison.runs[run].list);
        measures_free(&comparison.counters[run]);
    }
    free(comparison.counters);
    free(comparison.runs);
    intern_free(&comparison.texts);
    free(comparison.stable_texts);
    renamings_free(&comparison.renamings);
    ARRAY_FREE(&comparison.tallies);
    ARRAY_FREE(&comparison.values);
    map_free(&comparison.tallies_by_key);
    return loaded;
}

void diff_free(struct diff *diff)
{
    free(diff->rows);
    free(diff->order);
    intern_free(&diff->prefixes);
    intern_free(&diff->renamings);
    intern_free(&diff->warnings);
    intern_free(&diff->texts);
    *diff = (struct diff){0};
}

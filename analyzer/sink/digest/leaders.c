#include "analyzer/sink/digest/leaders.h"

#include "analyzer/base/memory.h"

/* The best so far by one figure: when full, it is cut to the leaders. */
struct contest {
    const struct digest_source *source;
    size_t figure;
    size_t count;
    bool was_cut;
    uint32_t shares[2 * LEADING_STACKS];
};

struct class
{
    struct contest *contests; /* by figure */
    uint32_t rest;            /* the share that takes all others */
    int64_t others;
};

static int64_t *figures_of(const struct digest_source *source, size_t share)
{
    return &source->figures.items[share * source->figure_count];
}

static void join(struct digest_source *source, size_t sum, size_t part)
{
    int64_t *sums = figures_of(source, sum);
    const int64_t *parts = figures_of(source, part);
    for (size_t figure = 0; figure < source->figure_count; figure++)
        if (parts[figure] != QUERY_UNKNOWN)
            sums[figure] = digest_add(digest_known(source, sum, figure), parts[figure]);
    if (source->shares.items[part].estimated)
        source->shares.items[sum].estimated = true;
}

typedef ARRAY(uint32_t) share_list;

/* Adds each share to the first of its stack and heap, and returns those. */
static share_list sum_by_stack(struct digest_source *source)
{
    share_list sums = {0};
    uint32_t *firsts = memory_zeroed(source->stacks.count, sizeof *firsts); /* from 1 */
    uint32_t *nexts = memory_zeroed(source->shares.count + 1, sizeof *nexts);
    const struct digest_share *shares = source->shares.items;
    for (uint32_t share = 0; share < source->shares.count; share++) {
        uint32_t *link = &firsts[shares[share].stack];
        while (*link != 0 && shares[*link - 1].heap != shares[share].heap)
            link = &nexts[*link];
        if (*link != 0) {
            join(source, *link - 1, share);
        } else {
            *link = share + 1;
            ARRAY_PUSH(&sums, share);
        }
    }
    free(nexts);
    free(firsts);
    return sums;
}

static int compare_shares(const void *left, const void *right, void *context)
{
    const struct contest *contest = context;
    const uint32_t one = *(const uint32_t *)left;
    const uint32_t other = *(const uint32_t *)right;
    const int64_t *a = figures_of(contest->source, one);
    const int64_t *b = figures_of(contest->source, other);
    const size_t figure = a[contest->figure] != b[contest->figure] ? contest->figure : 0;
    if (a[figure] != b[figure])
        return a[figure] > b[figure] ? -1 : 1;
    const struct digest_share *shares = contest->source->shares.items;
    if (shares[one].stack != shares[other].stack)
        return shares[one].stack < shares[other].stack ? -1 : 1;
    return (shares[one].heap > shares[other].heap) - (shares[one].heap < shares[other].heap);
}

static void cut(struct contest *contest)
{
    qsort_r(contest->shares, contest->count, sizeof *contest->shares, compare_shares, contest);
    contest->was_cut = contest->count >= LEADING_STACKS;
    if (contest->was_cut)
        contest->count = LEADING_STACKS;
}

static void enter(struct contest *contest, uint32_t share)
{
    if (contest->was_cut &&
        compare_shares(&share, &contest->shares[LEADING_STACKS - 1], contest) > 0)
        return;
    contest->shares[contest->count++] = share;
    if (contest->count == COUNT_OF(contest->shares))
        cut(contest);
}

struct classes {
    ARRAY(struct class) all;
    struct map by_signs;
};

static struct class *class_of(struct classes *classes, const struct digest_source *source,
                              uint32_t share)
{
    uint64_t signs = 0;
    for (size_t figure = 0; figure < source->figure_count; figure++) {
        const int64_t value = figures_of(source, share)[figure];
        signs = signs << 2 | (uint64_t)((value > QUERY_UNKNOWN) + (value >= 0) + (value > 0));
    }
    if (map_add(&classes->by_signs, signs, classes->all.count + 1)) {
        struct contest *contests = memory_zeroed(source->figure_count, sizeof *contests);
        for (size_t figure = 0; figure < source->figure_count; figure++) {
            contests[figure].source = source;
            contests[figure].figure = figure;
        }
        ARRAY_PUSH(&classes->all, (struct class){.contests = contests});
    }
    return &classes->all.items[map_get(&classes->by_signs, signs) - 1];
}

/* By share. */
static bool *find_leaders(struct classes *classes, const struct digest_source *source,
                          const share_list *sums)
{
    bool *leads = memory_zeroed(source->shares.count + 1, sizeof *leads);
    for (size_t index = 0; index < sums->count; index++) {
        struct contest *contests = class_of(classes, source, sums->items[index])->contests;
        for (size_t figure = 0; figure < source->figure_count; figure++)
            enter(&contests[figure], sums->items[index]);
    }
    for (size_t index = 0; index < classes->all.count; index++) {
        struct contest *contests = classes->all.items[index].contests;
        for (struct contest *each = contests; each < contests + source->figure_count; each++) {
            cut(each);
            for (size_t place = 0; place < each->count; place++)
                leads[each->shares[place]] = true;
        }
        free(contests);
    }
    return leads;
}

static int64_t cell_of(struct classes *classes, const struct digest_source *source, uint32_t index,
                       bool leads, size_t column)
{
    const struct digest_share *share = &source->shares.items[index];
    switch (column) {
    case LEADER_STACK:
        return source->stack_ids.items[share->stack];
    case LEADER_HEAP:
        return share->heap;
    case LEADER_ESTIMATED:
        return share->estimated;
    case LEADER_OTHERS:
        return leads ? 0 : class_of(classes, source, index)->others;
    default:
        return figures_of(source, index)[column - LEADER_FIGURES];
    }
}

struct columns digest_leaders(struct digest_source *source)
{
    share_list sums = sum_by_stack(source);
    struct classes classes = {0};
    bool *leads = find_leaders(&classes, source, &sums);
    size_t rows = 0;
    for (size_t index = 0; index < sums.count; index++) {
        const uint32_t share = sums.items[index];
        struct class *class = leads[share] ? NULL : class_of(&classes, source, share);
        if (class != NULL && class->others++ > 0) {
            join(source, class->rest, share);
            continue;
        }
        if (class != NULL)
            class->rest = share;
        sums.items[rows++] = share;
    }
    struct columns columns = columns_create(rows, LEADER_FIGURES + source->figure_count);
    int64_t *values = memory_zeroed(rows + 1, sizeof *values);
    for (size_t column = 0; column < columns.count; column++) {
        for (size_t row = 0; row < rows; row++)
            values[row] =
                cell_of(&classes, source, sums.items[row], leads[sums.items[row]], column);
        columns_put(&columns, column, values);
    }
    free(values);
    free(leads);
    ARRAY_FREE(&classes.all);
    map_free(&classes.by_signs);
    ARRAY_FREE(&sums);
    return columns;
}

/* Made from the top down. Each row has a list of the stacks that have come as far as it; these move
 * on by one name, and are dealt out to its children. So nothing is hashed or sorted. */
#include "analyzer/sink/digest/functions.h"

#include "analyzer/base/memory.h"

/* Zeroed while the stack is in no group's walk. */
struct walker {
    uint32_t first_callee;
    uint32_t next;        /* among its caller's callees, and later in a row's list */
    uint32_t first_share; /* its index plus one */
    uint32_t passed : 31; /* of its frame's names */
    uint32_t is_linked : 1;
};

struct row {
    uint32_t name, parent, first_child, children;
    uint32_t list; /* of stacks; of a group, of shares */
};

struct maker {
    const struct digest_source *source;
    ARRAY(struct row) rows;
    ARRAY(int64_t) paths; /* of the groups */
    struct walker *walkers;
    uint32_t *latest_rows; /* by name */
    uint32_t *next_shares; /* by share */
    uint32_t *share_rows;
};

static uint32_t child_named(struct maker *maker, uint32_t parent, uint32_t name)
{
    uint32_t *latest = &maker->latest_rows[name];
    if (*latest < maker->rows.items[parent].first_child) {
        *latest = (uint32_t)maker->rows.count;
        ARRAY_PUSH(&maker->rows, (struct row){.name = name, .parent = parent});
    }
    return *latest;
}

static void make_groups(struct maker *maker, bool by_path)
{
    struct map rows_by_path = {0};
    ARRAY_PUSH(&maker->rows, (struct row){.first_child = 1});
    for (uint32_t share = 0; share < maker->source->shares.count; share++) {
        const int64_t path = by_path ? maker->source->shares.items[share].path : 0;
        if (map_add(&rows_by_path, (uint64_t)path, maker->rows.count)) {
            ARRAY_PUSH(&maker->rows, (struct row){0});
            ARRAY_PUSH(&maker->paths, path);
        }
        struct row *group = &maker->rows.items[map_get(&rows_by_path, (uint64_t)path)];
        maker->next_shares[share] = group->list;
        group->list = share + 1;
    }
    maker->rows.items[0].children = (uint32_t)maker->paths.count;
    map_free(&rows_by_path);
}

/* Links the stacks of a group's shares, and their callers, under the empty stack. */
static void link_group(struct maker *maker, uint32_t first_share)
{
    struct walker *walkers = maker->walkers;
    for (uint32_t id = first_share, next; id != 0; id = next) {
        uint32_t stack = maker->source->shares.items[id - 1].stack;
        next = maker->next_shares[id - 1];
        maker->next_shares[id - 1] = walkers[stack].first_share;
        walkers[stack].first_share = id;
        while (stack != 0 && !walkers[stack].is_linked) {
            const uint32_t caller = maker->source->stacks.items[stack].caller;
            walkers[stack].is_linked = true;
            walkers[stack].next = walkers[caller].first_callee;
            walkers[caller].first_callee = stack;
            stack = caller;
        }
    }
}

/* The stack ends at the row. Returns `list` with its callees in front. */
static uint32_t end_stack(struct maker *maker, uint32_t row, uint32_t stack, uint32_t list)
{
    const struct walker walker = maker->walkers[stack];
    maker->walkers[stack] = (struct walker){0};
    if (walker.first_share != 0 && row <= maker->paths.count)
        row = child_named(maker, row, UNKNOWN_NAME);
    for (uint32_t id = walker.first_share; id != 0; id = maker->next_shares[id - 1])
        maker->share_rows[id - 1] = row;
    for (uint32_t callee = walker.first_callee, next; callee != 0; callee = next) {
        next = maker->walkers[callee].next;
        maker->walkers[callee].next = list;
        list = callee;
    }
    return list;
}

static void make_children(struct maker *maker, uint32_t row)
{
    const struct digest_source *source = maker->source;
    const uint32_t first_child = maker->rows.items[row].first_child = (uint32_t)maker->rows.count;
    uint32_t list = maker->rows.items[row].list;
    if (row <= maker->paths.count) {
        link_group(maker, list);
        list = end_stack(maker, row, 0, 0);
    }
    while (list != 0) {
        const uint32_t stack = list;
        struct walker *walker = &maker->walkers[stack];
        const struct digest_frame *frame = &source->frames.items[source->stacks.items[stack].frame];
        list = walker->next;
        if (walker->passed == frame->name_count) {
            list = end_stack(maker, row, stack, list);
            continue;
        }
        const uint32_t child = child_named(
            maker, row, source->frame_names.items[frame->first_name + walker->passed++]);
        walker->next = maker->rows.items[child].list;
        maker->rows.items[child].list = stack;
    }
    maker->rows.items[row].children = (uint32_t)maker->rows.count - first_child;
}

static void make_rows(struct maker *maker)
{
    for (uint32_t row = maker->paths.count > 0; row != 0;) {
        make_children(maker, row);
        const struct row *rows = maker->rows.items;
        if (rows[row].children > 0) {
            row = rows[row].first_child;
            continue;
        }
        while (row != 0 &&
               row + 1 == rows[rows[row].parent].first_child + rows[rows[row].parent].children)
            row = rows[row].parent;
        row += row != 0;
    }
}

static void add_up(const struct maker *maker, int64_t *values)
{
    for (size_t row = maker->rows.count - 1; row > 0; row--) {
        if (values[row] == 0)
            continue;
        int64_t *sum = &values[maker->rows.items[row].parent];
        *sum = digest_add(*sum, values[row]);
    }
}

static void put_links(const struct maker *maker, struct columns *columns, int64_t *values)
{
    const struct row *rows = maker->rows.items;
    for (size_t row = 0; row < columns->rows; row++)
        values[row] =
            row > 0 && row <= maker->paths.count ? maker->paths.items[row - 1] : rows[row].name;
    columns_put(columns, FUNCTION_NAME, values);
    for (size_t row = 0; row < columns->rows; row++)
        values[row] = rows[row].children > 0 ? rows[row].first_child - (int64_t)row : 0;
    columns_put(columns, FUNCTION_TO_CHILDREN, values);
    for (size_t row = 0; row < columns->rows; row++)
        values[row] = rows[row].children;
    columns_put(columns, FUNCTION_CHILDREN, values);
    add_up(maker, values);
    columns_put(columns, FUNCTION_DESCENDANTS, values);
}

static void put_figure(const struct maker *maker, struct columns *columns, size_t figure,
                       int64_t *values)
{
    memset(values, 0, columns->rows * sizeof *values);
    for (size_t share = 0; share < maker->source->shares.count; share++) {
        const int64_t part = digest_known(maker->source, share, figure);
        int64_t *sum = &values[maker->share_rows[share]];
        if (part != 0)
            *sum = digest_add(*sum, part);
    }
    columns_put(columns, FUNCTION_FIGURES + 2 * figure + 1, values);
    add_up(maker, values);
    columns_put(columns, FUNCTION_FIGURES + 2 * figure, values);
}

struct columns digest_functions(const struct digest_source *source, bool by_path)
{
    struct maker maker = {
        .source = source,
        .walkers = memory_zeroed(source->stacks.count, sizeof *maker.walkers),
        .latest_rows = memory_zeroed(source->names.texts.count + 1, sizeof(uint32_t)),
        .next_shares = memory_zeroed(source->shares.count + 1, sizeof(uint32_t)),
        .share_rows = memory_zeroed(source->shares.count + 1, sizeof(uint32_t)),
    };
    make_groups(&maker, by_path);
    make_rows(&maker);
    free(maker.walkers);
    free(maker.latest_rows);
    free(maker.next_shares);

    struct columns columns =
        columns_create(maker.rows.count, FUNCTION_FIGURES + 2 * source->figure_count);
    int64_t *values = memory_zeroed(columns.rows, sizeof *values);
    put_links(&maker, &columns, values);
    for (size_t figure = 0; figure < source->figure_count; figure++)
        put_figure(&maker, &columns, figure, values);
    free(values);
    free(maker.share_rows);
    ARRAY_FREE(&maker.rows);
    ARRAY_FREE(&maker.paths);
    return columns;
}

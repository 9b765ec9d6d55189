#include "analyzer/sink/stacks/weights.h"

#include "analyzer/base/memory.h"
#include "analyzer/sink/stacks/sums.h"

enum roll_up {
    ALLOCATIONS, /* grouped by heap */
    TIME,
    SPAN_BYTES, /* these two by the span's name */
    SPAN_TIME,
    ROLL_UPS,
};

static const struct sums_plan plans[ROLL_UPS] = {
    [ALLOCATIONS] = {ALLOCATION_FIGURES, PLACE_CALL, WITHOUT_ALLOCATORS},
    [TIME] = {TIME_FIGURES, PLACE_LINE, WITH_ALLOCATORS},
    [SPAN_BYTES] = {TALLY_BYTES + 1, PLACE_FUNCTION, WITHOUT_ALLOCATORS},
    [SPAN_TIME] = {TIME_FIGURES, PLACE_FUNCTION, WITH_ALLOCATORS},
};

struct code_weights {
    const struct code_tree *tree;
    struct walk_room room;
    struct place_sums sums[ROLL_UPS];
};

struct code_weights *code_weights_create(const struct code_tree *tree)
{
    struct code_weights *weights = memory_zeroed(1, sizeof *weights);
    weights->tree = tree;
    for (int index = 0; index < ROLL_UPS; index++)
        weights->sums[index].plan = plans[index];
    return weights;
}

void code_weights_free(struct code_weights *weights)
{
    for (int index = 0; index < ROLL_UPS; index++)
        place_sums_free(&weights->sums[index]);
    walk_room_free(&weights->room);
    free(weights);
}

static void charge(struct code_weights *weights, enum roll_up roll_up, uint32_t group,
                   struct stack_share *shares, size_t count)
{
    place_sums_charge(&weights->sums[roll_up], weights->tree, &weights->room, group, shares, count);
}

static int compare_span_names(const void *left_pointer, const void *right_pointer)
{
    const struct stack_share *left = left_pointer;
    const struct stack_share *right = right_pointer;
    return (left->span_name > right->span_name) - (left->span_name < right->span_name);
}

static size_t run_of_one_name(const struct stack_share *shares, size_t count)
{
    size_t size = 0;
    while (size < count && shares[size].span_name == shares->span_name)
        size++;
    return size;
}

static void charge_by_span(struct code_weights *weights, enum roll_up roll_up,
                           struct stack_share *shares, size_t count)
{
    if (run_of_one_name(shares, count) < count)
        qsort(shares, count, sizeof *shares, compare_span_names);
    for (size_t at = 0, size; at < count; at += size) {
        size = run_of_one_name(&shares[at], count - at);
        charge(weights, roll_up, shares[at].span_name, &shares[at], size);
    }
}

void code_weights_charge_heap(struct code_weights *weights, uint32_t heap, bool skips_spans,
                              struct stack_share *shares, size_t count)
{
    charge(weights, ALLOCATIONS, heap, shares, count);
    if (!skips_spans)
        charge_by_span(weights, SPAN_BYTES, shares, count);
}

void code_weights_charge_time(struct code_weights *weights, struct stack_share *shares,
                              size_t count)
{
    charge(weights, TIME, 0, shares, count);
    charge_by_span(weights, SPAN_TIME, shares, count);
}

struct output {
    row_taker *take;
    void *context;
};

#define TAKE(output, table, ...) (output)->take((output)->context, table, STORE_CELLS(__VA_ARGS__))

struct summed_row {
    const struct place_key *key;
    uint32_t group;
    uint32_t line;
    const int64_t *total;
    const int64_t *self;
    const int64_t *own;
};

#define FUNCTION_CELLS(row) cell_id((row)->key->function), cell_id((row)->key->file)
#define PLACE_CELLS(row) cell_integer((row)->key->kind), FUNCTION_CELLS(row), cell_id((row)->line)
#define NO_CELL cell_if(false, 0)

static void write_allocations(const struct output *output, const struct summed_row *row)
{
    const bool estimated = row->total[TALLY_ESTIMATED] != 0;
    if (row->key->kind == PLACE_CALL)
        TAKE(output, "_call_alloc", cell_id(row->key->function), cell_id(row->group),
             cell_integer(estimated), cell_integer(row->total[TALLY_BYTES]),
             cell_integer(row->total[TALLY_COUNT]));
    else
        TAKE(output, "_code_alloc", PLACE_CELLS(row), cell_id(row->group), cell_integer(estimated),
             ALLOCATION_TALLY_CELLS(row->total, estimated),
             ALLOCATION_TALLY_CELLS(row->self, estimated),
             ALLOCATION_TALLY_CELLS(row->own, estimated));
}

static void write_time(const struct output *output, const struct summed_row *row)
{
    const bool timed = row->total[TALLY_TIMED] != 0;
    TAKE(output, "_code_time", PLACE_CELLS(row), TIME_TALLY_CELLS(row->total, timed),
         TIME_TALLY_CELLS(row->self, timed));
}

/* The view joins a function's two rows. */
static void write_span_bytes(const struct output *output, const struct summed_row *row)
{
    TAKE(output, "_span_function", cell_id(row->group), FUNCTION_CELLS(row), NO_CELL, NO_CELL,
         NO_CELL, NO_CELL, NO_CELL, NO_CELL, cell_integer(row->total[TALLY_BYTES]),
         cell_integer(row->self[TALLY_BYTES]));
}

static void write_span_time(const struct output *output, const struct summed_row *row)
{
    const bool timed = row->total[TALLY_TIMED] != 0;
    TAKE(output, "_span_function", cell_id(row->group), FUNCTION_CELLS(row),
         TIME_TALLY_CELLS(row->total, timed), TIME_TALLY_CELLS(row->self, timed), NO_CELL, NO_CELL);
}

void code_weights_write(const struct code_weights *weights, row_taker *take, void *context)
{
    static const struct {
        void (*write)(const struct output *output, const struct summed_row *row);
        size_t figures_compared; /* to choose a function's line */
    } writers[ROLL_UPS] = {
        [ALLOCATIONS] = {write_allocations, TALLY_BYTES + 1},
        [TIME] = {write_time, TALLY_WAIT + 1},
        [SPAN_BYTES] = {write_span_bytes, 0},
        [SPAN_TIME] = {write_span_time, 0},
    };
    const struct output output = {take, context};
    for (int roll_up = 0; roll_up < ROLL_UPS; roll_up++) {
        const struct place_sums *sums = &weights->sums[roll_up];
        uint32_t *lines = place_sums_lines(sums, weights->tree, writers[roll_up].figures_compared);
        for (size_t index = 0; index < sums->rows.count; index++) {
            const struct summed_row row = {
                .key = &weights->tree->places.items[sums->rows.items[index].place - 1].key,
                .group = sums->rows.items[index].group,
                .line = lines[index],
                .total = place_sums_part(sums, index, PART_TOTAL),
                .self = place_sums_part(sums, index, PART_SELF),
                .own = place_sums_part(sums, index, PART_OWN),
            };
            writers[roll_up].write(&output, &row);
        }
        free(lines);
    }
}

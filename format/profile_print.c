/* The rounding, the padding and the hiding are OCaml's, so that its users' eyes and scripts work.
 * Numbers are put together from integers, which no locale can change. */
#include "format/profile_tree.h"

#include <inttypes.h>
#include <string.h>

enum {
    CELL_SIZE = 32,
    OCAML_COLUMNS = (1 << PROFILE_CPU) - 1
};

static const struct {
    const char *name;
    bool is_time;
} column_kinds[PROFILE_COLUMNS] = {
    {"time", true},      {"alloc", false},    {"top-heap", false}, {"abs-top-heap", false},
    {"cpu", true},       {"user", true},      {"idle", true},      {"gc", true},
    {"retained", false}, {"task-time", true}, {"task-cpu", true},  {"task-alloc", false},
};

const char profile_columns_help[] =
    "Columns, with commas between them:\n"
    "  time          wall time, or the process's CPU time if that was chosen\n"
    "  alloc         bytes allocated\n"
    "  top-heap      growth of the heap's high-water mark\n"
    "  abs-top-heap  that mark after the pass\n"
    "  all           those four\n"
    "  cpu, user     CPU time of the pass's own thread, and its part in user mode\n"
    "  idle          wall time less cpu\n"
    "  gc            time in garbage collection\n"
    "  retained      heap in use after the pass\n"
    "  task-time, task-cpu, task-alloc\n"
    "                work that other threads did for the pass\n"
    "  full          every column\n";

static unsigned column_set(const char *word, size_t size)
{
    for (unsigned column = 0; column < PROFILE_COLUMNS; column++) {
        const char *name = column_kinds[column].name;
        if (strlen(name) == size && memcmp(name, word, size) == 0)
            return 1U << column;
    }
    if (size == 3 && memcmp(word, "all", 3) == 0)
        return OCAML_COLUMNS;
    return size == 4 && memcmp(word, "full", 4) == 0 ? (1U << PROFILE_COLUMNS) - 1 : 0;
}

bool profile_columns_parse(const char *list, unsigned *columns)
{
    unsigned chosen = 0;
    for (list += strspn(list, ", "); *list != '\0'; list += strspn(list, ", ")) {
        const size_t size = strcspn(list, ", ");
        if (column_set(list, size) == 0)
            return false;
        chosen |= column_set(list, size);
        list += size;
    }
    *columns = chosen;
    return true;
}

struct row {
    const struct profile_node *node; /* NULL: "other" */
    unsigned depth;
    struct profile_cost cost;
    int64_t mark_before;
};

struct row_state {
    struct profile_cost cost;
    int64_t mark_after;
};

struct layout {
    const struct profile_printing *printing;
    const struct profile_node *nodes;
    struct row_state *states; /* one for each node */
    bool has_titles;
    int64_t largest[PROFILE_COLUMNS];
    int width[PROFILE_COLUMNS];
};

static int64_t sum_or_max(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* A pass that has not ended has no cost yet, but has cost at least what its children did. They
 * come after it in the array. */
static void complete_costs(struct layout *layout, size_t count)
{
    for (size_t at = 0; at < count; at++)
        layout->states[at].cost = layout->nodes[at].cost;
    for (size_t at = count - 1; at > PROFILE_ROOT; at--) {
        const uint32_t parent = layout->nodes[at].parent;
        for (int column = 0; column < PROFILE_RETAINED; column++) {
            const int64_t part = layout->states[at].cost.of[column];
            int64_t *sum = &layout->states[parent].cost.of[column];
            if (layout->nodes[parent].cost.of[column] < 0 && part >= 0)
                *sum = sum_or_max(*sum > 0 ? *sum : 0, part);
        }
    }
}

/* What a row's children leave of its cost. */
static struct profile_cost own_cost(const struct layout *layout, uint32_t parent)
{
    struct profile_cost own = layout->states[parent].cost;
    if (parent == PROFILE_ROOT)
        own = layout->printing->total;
    for (uint32_t at = layout->nodes[parent].first_child; at != 0; at = layout->nodes[at].next) {
        for (int column = 0; column < PROFILE_COLUMNS; column++) {
            const int64_t part = layout->states[at].cost.of[column];
            if (own.of[column] >= 0 && part >= 0)
                own.of[column] = own.of[column] > part ? own.of[column] - part : 0;
        }
    }
    own.of[PROFILE_RETAINED] = -1;
    return own;
}

typedef void row_visitor(struct layout *layout, const struct row *row);

static int64_t first_mark(const struct layout *layout)
{
    return layout->printing->first_top_heap > 0 ? layout->printing->first_top_heap : 0;
}

/* Returns the high-water mark after the row. */
static int64_t visit_row(struct layout *layout, row_visitor *visit, struct row row)
{
    const int64_t growth = row.cost.of[PROFILE_TOP_HEAP];
    /* The process's own growth includes the heap that the first mark has counted already. */
    const int64_t counted = row.node == NULL && row.depth == 0 ? first_mark(layout) : 0;
    const int64_t mark = sum_or_max(row.mark_before, growth > counted ? growth - counted : 0);
    row.cost.of[PROFILE_ABS_TOP_HEAP] = growth < 0 ? -1 : mark;
    visit(layout, &row);
    return mark;
}

/* Depth first, without recursion. A first child starts from its parent's mark, and a sibling from
 * the mark after the one before it. */
static void walk(struct layout *layout, row_visitor *visit)
{
    struct row_state *states = layout->states;
    const struct profile_node *nodes = layout->nodes;
    int64_t mark = first_mark(layout);
    uint32_t parent = PROFILE_ROOT;
    unsigned depth = 0;
    for (uint32_t at = nodes[PROFILE_ROOT].first_child;;) {
        if (at == 0) {
            visit_row(layout, visit, (struct row){NULL, depth, own_cost(layout, parent), mark});
            if (parent == PROFILE_ROOT)
                return;
            mark = states[parent].mark_after;
            at = nodes[parent].next;
            parent = nodes[parent].parent;
            depth--;
            continue;
        }
        states[at].mark_after =
            visit_row(layout, visit, (struct row){&nodes[at], depth, states[at].cost, mark});
        if (nodes[at].first_child != 0) {
            parent = at;
            at = nodes[at].first_child;
            depth++;
        } else {
            mark = states[at].mark_after;
            at = nodes[at].next;
        }
    }
}

/* One unit for the column, rounded to three decimals and then cut to three digits. */
static bool size_text(char text[CELL_SIZE], int64_t bytes, int64_t largest)
{
    static const char *const units[] = {"B", "kB", "MB", "GB"};
    int power = 0;
    while (power < 3 && largest >> 10 * (power + 1) > 0)
        power++;
    const unsigned __int128 half = ((uint64_t)1 << 10 * power) / 2;
    const unsigned __int128 thousandths = ((unsigned __int128)bytes * 1000 + half) >> 10 * power;
    const uint64_t whole = (uint64_t)(thousandths / 1000);
    const unsigned decimals = (unsigned)(thousandths % 1000);
    if (whole >= 100)
        snprintf(text, CELL_SIZE, "%" PRIu64 "%s", whole, units[power]);
    else if (whole >= 10)
        snprintf(text, CELL_SIZE, "%" PRIu64 ".%u%s", whole, decimals / 100, units[power]);
    else
        snprintf(text, CELL_SIZE, "%" PRIu64 ".%02u%s", whole, decimals / 10, units[power]);
    return thousandths >= 10;
}

/* False if the cell is not worth showing. */
static bool cell_text(char text[CELL_SIZE], const struct layout *layout, const struct row *row,
                      int column)
{
    const int64_t value = row->cost.of[column];
    if (value < 0 || (layout->printing->columns >> column & 1) == 0)
        return false;
    if (column_kinds[column].is_time) {
        const uint64_t ms = ((uint64_t)value + 500000) / 1000000;
        snprintf(text, CELL_SIZE, "%" PRIu64 ".%03us", ms / 1000, (unsigned)(ms % 1000));
        return ms > 0;
    }
    char before[CELL_SIZE] = "";
    if (column == PROFILE_ABS_TOP_HEAP)
        size_text(before, row->mark_before, layout->largest[column]);
    return size_text(text, value, layout->largest[column]) && strcmp(text, before) != 0;
}

static void find_largest(struct layout *layout, const struct row *row)
{
    for (int column = 0; column < PROFILE_COLUMNS; column++) {
        if (row->cost.of[column] > layout->largest[column])
            layout->largest[column] = row->cost.of[column];
    }
}

static void find_widths(struct layout *layout, const struct row *row)
{
    for (int column = 0; column < PROFILE_COLUMNS; column++) {
        char text[CELL_SIZE];
        if (cell_text(text, layout, row, column) && (int)strlen(text) > layout->width[column])
            layout->width[column] = (int)strlen(text);
    }
}

static void repeat(FILE *out, char byte, int64_t count)
{
    for (; count > 0; count--)
        putc(byte, out);
}

/* Control characters, the 8-bit ones of UTF-8 too, would act on a terminal. */
static void print_name(const struct profile_printing *printing, uint32_t name)
{
    uint32_t size = 0;
    const uint8_t *text = (const uint8_t *)printing->name_text(printing->context, name, &size);
    for (uint32_t i = 0; text != NULL && i < size; i++) {
        const bool follows_lead = i > 0 && text[i - 1] >= 0x80 && text[i - 1] != 0xC2;
        const bool is_control = text[i] < 0x20 || text[i] == 0x7F ||
                                (text[i] >= 0x80 && text[i] < 0xA0 && !follows_lead) ||
                                (text[i] == 0xC2 && i + 1 < size && text[i + 1] < 0xA0);
        fprintf(printing->out, is_control ? "\\x%02x" : "%c", text[i]);
    }
}

/* Under titles the cells stay in line, and only the name is indented. */
static void print_row(struct layout *layout, const struct row *row)
{
    FILE *out = layout->printing->out;
    char texts[PROFILE_COLUMNS][CELL_SIZE];
    unsigned shown = 0;
    for (int column = 0; column < PROFILE_COLUMNS; column++)
        shown |= (unsigned)cell_text(texts[column], layout, row, column) << column;
    if (shown == 0)
        return;

    repeat(out, ' ', layout->has_titles ? 0 : 2 * row->depth);
    for (int column = 0; column < PROFILE_COLUMNS; column++) {
        if ((layout->printing->columns >> column & 1) == 0)
            continue;
        const bool is_shown = (shown >> column & 1) != 0;
        const char *text = is_shown ? texts[column] : layout->has_titles ? "-" : "";
        const char ocaml_padding = !is_shown ? '-' : column_kinds[column].is_time ? '0' : ' ';
        repeat(out, layout->has_titles ? ' ' : ocaml_padding,
               layout->width[column] - (int)strlen(text));
        fprintf(out, "%s ", text);
    }
    repeat(out, ' ', layout->has_titles ? 2 * row->depth : 0);
    if (row->node == NULL) {
        fputs("other\n", out);
        return;
    }
    print_name(layout->printing, row->node->name);
    fputs(row->node->cost.of[PROFILE_TIME] < 0 ? " (at least)\n" : "\n", out);
}

static void print_titles(struct layout *layout)
{
    for (int column = 0; column < PROFILE_COLUMNS; column++) {
        const char *title = column_kinds[column].name;
        if (layout->width[column] < (int)strlen(title))
            layout->width[column] = (int)strlen(title);
        if ((layout->printing->columns >> column & 1) != 0)
            fprintf(layout->printing->out, "%*s ", layout->width[column], title);
    }
    fputs("pass\n", layout->printing->out);
}

void profile_tree_print(const struct profile_tree *tree, const struct profile_printing *printing)
{
    static const struct profile_node no_passes = {0};
    struct layout layout = {
        .printing = printing,
        .nodes = tree->nodes.size > 0 ? profile_nodes(tree) : &no_passes,
        .has_titles = (printing->columns & ((1U << PROFILE_COLUMNS) - 1)) > OCAML_COLUMNS,
    };
    const size_t count = tree->nodes.size > 0 ? tree->nodes.size / sizeof no_passes : 1;
    layout.states = pages_map(count * sizeof *layout.states);
    if (layout.states == NULL) {
        fputs("(no memory to print the passes)\n", printing->out);
        return;
    }
    for (int column = 0; column < PROFILE_COLUMNS; column++)
        layout.width[column] = 1;
    complete_costs(&layout, count);
    walk(&layout, find_largest);
    walk(&layout, find_widths);
    if (layout.has_titles)
        print_titles(&layout);
    walk(&layout, print_row);
    if (tree->calls_left_out > 0 && printing->columns != 0)
        fprintf(printing->out, "(%" PRIu64 " calls have no row, and count as other)\n",
                tree->calls_left_out);
    pages_unmap(layout.states, count * sizeof *layout.states);
}

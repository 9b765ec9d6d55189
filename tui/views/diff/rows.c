#include "tui/views/diff/rows.h"

#include <math.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/diff_verdict.h"

enum {
    SLOT_CHANGE,
    SLOT_GROWTH, /* only to sort by */
    SLOT_OLD,
    SLOT_NEW,
    SLOT_NOISE,
    SLOT_LOW,
    SLOT_HIGH,
    SLOT_UNIT,
    SLOT_COUNT,
};

static bool has_repeats(const struct diff *diff)
{
    return diff->old_runs + diff->new_runs > 2;
}

static struct readable signed_change(enum figure_unit unit, int64_t change)
{
    struct readable text;
    snprintf(text.text, sizeof text.text, "%s%.30s", change > 0 ? "+" : "",
             readable_in(unit, change).text);
    return text;
}

struct readable diff_growth(const struct diff_row *row)
{
    if (row->presence != DIFF_IN_BOTH)
        return row->presence == DIFF_NEW ? (struct readable){"new"} : (struct readable){"gone"};
    struct readable text = {"same"};
    if (!row->measured)
        return (struct readable){"-"};
    if (row->change != 0)
        snprintf(text.text, sizeof text.text, "%s%.30s", diff_is_noise(row) ? "~" : "",
                 readable_growth(row).text);
    return text;
}

enum style diff_text_style(const struct diff_row *row)
{
    if (diff_is_noise(row))
        return STYLE_DIM;
    return row->change > 0 ? STYLE_GROWN : STYLE_SHRUNK;
}

static struct readable format_change(const struct item *item, int64_t value)
{
    return signed_change((enum figure_unit)item->values[SLOT_UNIT], value);
}

static struct readable format_growth(const struct item *item, int64_t value)
{
    (void)value;
    return diff_growth(item->row);
}

static struct readable format_interval(const struct item *item, int64_t value)
{
    return value == QUERY_UNKNOWN
               ? (struct readable){"-"}
               : readable_bounds((enum figure_unit)item->values[SLOT_UNIT], item->row);
}

static int64_t growth_rank(const struct diff_row *row)
{
    const double highest = 1e18;
    if (row->change == 0)
        return 0;
    const double millionths = 1e6 * fabs((double)row->change);
    return (int64_t)(row->old.median == 0
                         ? highest
                         : fmin(millionths / fabs((double)row->old.median), highest));
}

static void fill_values(int64_t *values, const struct diff *diff, const struct diff_row *row)
{
    const bool known = row->measured;
    values[SLOT_CHANGE] = known ? row->change : QUERY_UNKNOWN;
    values[SLOT_GROWTH] = growth_rank(row);
    values[SLOT_OLD] = known && row->presence != DIFF_NEW ? row->old.median : QUERY_UNKNOWN;
    values[SLOT_NEW] = known && row->presence != DIFF_GONE ? row->new.median : QUERY_UNKNOWN;
    values[SLOT_NOISE] = known && has_repeats(diff) ? row->noise : QUERY_UNKNOWN;
    values[SLOT_LOW] = diff_has_interval(diff, row) ? row->low : QUERY_UNKNOWN;
    values[SLOT_HIGH] = diff_has_interval(diff, row) ? row->high : QUERY_UNKNOWN;
    values[SLOT_UNIT] = diff->unit;
}

int64_t *diff_fill_list(struct list *list, const struct diff *diff, bool is_tree)
{
    int64_t *values = memory_zeroed(diff->count, SLOT_COUNT * sizeof *values);
    list_create(list, diff->count);
    list->is_tree = is_tree;
    list->favours_columns = true;
    for (size_t i = 1; i < diff->count; i++) {
        const struct diff_row *row = &diff->rows[i];
        fill_values(values + i * SLOT_COUNT, diff, row);
        list->items[i] = (struct item){.name = row->name,
                                       .detail = row->detail,
                                       .values = values + i * SLOT_COUNT,
                                       .row = row,
                                       .style = diff_text_style(row),
                                       .parent = row->parent,
                                       .depth = row->depth};
    }
    list_add_column(list, (struct column){"change", SLOT_CHANGE, diff->unit, .by_magnitude = true,
                                          .format = format_change, .width = READABLE_WIDTH + 1});
    list_add_column(list, (struct column){"percent", SLOT_GROWTH, .format = format_growth});
    list_add_column(list, (struct column){"old", SLOT_OLD, .unit = diff->unit});
    list_add_column(list, (struct column){"new", SLOT_NEW, .unit = diff->unit});
    list_add_column(list, (struct column){"noise", SLOT_NOISE, .unit = diff->unit});
    list_add_column(list,
                    (struct column){"interval", SLOT_LOW, diff->unit, .format = format_interval,
                                    .width = sizeof "-10.0% to +10.0%" - 1});
    list_arrange(list);
    return values;
}

void diff_print_change(FILE *out, const struct diff *diff, const struct diff_row *row)
{
    fprintf(out, "%s %s %s  %s  %s", readable_in(diff->unit, row->old.median).text,
            text_is_utf8() ? "→" : "->", readable_in(diff->unit, row->new.median).text,
            signed_change(diff->unit, row->change).text, diff_growth(row).text);
}

static void print_spread(FILE *out, const char *side, const struct spread *spread, size_t runs,
                         enum figure_unit unit)
{
    if (runs > 1)
        fprintf(out, "%s: %zu runs from %s to %s, median %s\n", side, runs,
                readable_in(unit, spread->min).text, readable_in(unit, spread->max).text,
                readable_in(unit, spread->median).text);
}

static void print_each(FILE *out, const char *lead, const struct intern_table *texts)
{
    for (size_t i = 0; i < texts->texts.count; i++) {
        fputs(lead, out);
        text_print(out, texts->texts.items[i].text);
        fputc('\n', out);
    }
}

void diff_print_notes(FILE *out, const struct diff *diff, const struct diff_row *row)
{
    print_spread(out, "Old", &row->old, diff->old_runs, diff->unit);
    print_spread(out, "New", &row->new, diff->new_runs, diff->unit);
    if (row->change != 0 && diff_is_noise(row))
        fprintf(out, "A change of up to %s may be chance.\n",
                readable_in(diff->unit, row->noise).text);
    print_each(out, "Warning: ", &diff->warnings);
    print_each(out, "Comparing the program ", &diff->renamings);
    print_each(out, "Names are compared without the prefix ", &diff->prefixes);
}

void diff_save_csv(const struct list *list, FILE *out)
{
    static const char *const headings[] = {"depth",  "name",  "detail",  "old", "new",
                                           "change", "noise", "present", "low", "high"};
    static const char *const presences[] = {
        [DIFF_IN_BOTH] = "both", [DIFF_NEW] = "new", [DIFF_GONE] = "gone"};
    static const int slots[] = {SLOT_OLD, SLOT_NEW, SLOT_CHANGE, SLOT_NOISE};
    struct table *table = table_begin(out, TABLE_CSV, headings, COUNT_OF(headings));
    for (size_t i = 0; i < list->row_count; i++) {
        const struct item *item = &list->items[list->rows[i]];
        const struct diff_row *row = item->row;
        table_integer(table, row->depth);
        table_text(table, row->name);
        table_text(table, row->detail);
        for (size_t slot = 0; slot < COUNT_OF(slots); slot++)
            table_figure(table, item->values[slots[slot]]);
        table_text(table, presences[row->presence]);
        table_figure(table, item->values[SLOT_LOW]);
        table_figure(table, item->values[SLOT_HIGH]);
    }
    table_end(table);
}

/* The comparison for people: on a terminal, and in Markdown. */
#include "analyzer/base/memory.h"
#include "analyzer/base/text/quote.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/cli/diff/output.h"
#include "analyzer/frontend/tables/console.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* They keep a page within the 65,536 characters of a comment on GitHub. */
enum {
    MOST_FURTHER_FAILURES = 50,
    MARKDOWN_NAME_SIZE = 160,
};

struct page {
    ARRAY(const struct diff_row *) rows; /* the whole, then the changes */
    int64_t hidden;
};

/* Rows that fail or may fail are shown beyond the limit. */
static struct page choose_rows(const struct finding *finding)
{
    const struct diff *diff = &finding->diff;
    struct page page = {0};
    ARRAY_PUSH(&page.rows, &diff->rows[0]);
    for (size_t i = 0; i + 1 < diff->count; i++) {
        const struct diff_row *row = &diff->rows[diff->order[i]];
        const bool fails = finding_verdict(finding, row) >= VERDICT_INCONCLUSIVE;
        if (row->change == 0 && !fails)
            continue;
        if (finding->limit == 0 ||
            page.rows.count <= finding->limit + (fails ? MOST_FURTHER_FAILURES : 0))
            ARRAY_PUSH(&page.rows, row);
        else
            page.hidden++;
    }
    return page;
}

static const char *note_on(const struct finding *finding, const struct diff_row *row)
{
    const enum verdict verdict = finding_verdict(finding, row);
    if (verdict == VERDICT_FAIL)
        return "FAIL";
    if (verdict == VERDICT_INCONCLUSIVE)
        return "inconclusive";
    if (verdict == VERDICT_SMALL)
        return "small";
    return row->change != 0 && diff_is_noise(row) ? "noise" : "";
}

struct cells {
    struct readable change;
    struct readable growth;
    struct readable interval;
    struct readable medians[2];
    struct readable spreads[2]; /* empty for a single run */
};

static struct readable readable_spread(const struct spread *spread, size_t runs, const char *sign)
{
    struct readable text = {""};
    if (runs > 1 && spread->median != 0)
        snprintf(text.text, sizeof text.text, "%s%.0f%%", sign,
                 fmin(999, 50 * (double)spread->iqr / fabs((double)spread->median)));
    return text;
}

static struct cells cells_of(const struct diff *diff, const struct diff_row *row, bool utf8)
{
    const char *sign = utf8 ? "\u00b1" : "~";
    struct cells cells = {
        .growth = readable_growth(row),
        .interval = readable_interval(diff, row),
        .medians = {readable_in(diff->unit,
                                row->presence == DIFF_NEW ? QUERY_UNKNOWN : row->old.median),
                    readable_in(diff->unit,
                                row->presence == DIFF_GONE ? QUERY_UNKNOWN : row->new.median)},
        .spreads = {readable_spread(&row->old, diff->old_runs, sign),
                    readable_spread(&row->new, diff->new_runs, sign)},
    };
    snprintf(cells.change.text, sizeof cells.change.text, "%s%.20s", row->change > 0 ? "+" : "",
             readable_in(diff->unit, row->change).text);
    if (row->presence != DIFF_IN_BOTH)
        cells.growth =
            row->presence == DIFF_NEW ? (struct readable){"new"} : (struct readable){"gone"};
    return cells;
}

static void end_title(const struct finding *finding)
{
    const struct diff *diff = &finding->diff;
    if (diff->unit == UNIT_NANOSECONDS && !strstr(finding->measure, "time"))
        fputs(" time", stdout);
    if (diff->pairs > 0)
        printf(", medians and changes within %zu pairs of runs", diff->pairs);
    else if (diff->old_runs + diff->new_runs > 2)
        printf(", medians of %zu old and %zu new runs", diff->old_runs, diff->new_runs);
    putchar('\n');
}

/* Of the columns that not every table has; 0 for none. */
struct widths {
    int interval;
    int note;
    bool has_spreads;
};

static struct widths widths_of(const struct finding *finding, const struct page *page,
                               const struct console *console)
{
    enum {
        ROOM_FOR_SPREADS = 110
    };
    const struct diff *diff = &finding->diff;
    const bool has_notes = finding->gate || diff->old_runs + diff->new_runs > 2;
    struct widths widths = {.note = has_notes ? (int)strlen("noise") : 0,
                            .has_spreads = !console->cuts || console->width >= ROOM_FOR_SPREADS};
    for (size_t i = 0; i < page->rows.count; i++) {
        const struct diff_row *row = page->rows.items[i];
        widths.interval = MAX(widths.interval, (int)strlen(readable_interval(diff, row).text));
        if (has_notes)
            widths.note = MAX(widths.note, (int)strlen(note_on(finding, row)));
    }
    if (widths.interval > 0)
        widths.interval = MAX(widths.interval, (int)strlen(readable_confidence(diff).text));
    return widths;
}

static size_t print_cells(const struct diff *diff, const struct cells *cells, const char *note,
                          struct widths widths)
{
    enum {
        SPREAD_WIDTH = 5
    };
    int column = printf("%9s %7s", cells->change.text, cells->growth.text);
    if (widths.interval > 0)
        column += printf("  %*s", widths.interval, cells->interval.text);
    for (int side = 0; side < 2; side++) {
        column += printf(" %9s", cells->medians[side].text);
        if (!widths.has_spreads || (side ? diff->new_runs : diff->old_runs) == 1)
            continue;
        const char *spread = cells->spreads[side].text;
        printf(" %s%*s", spread, SPREAD_WIDTH - (int)text_width(spread), "");
        column += 1 + SPREAD_WIDTH;
    }
    return (size_t)column +
           (size_t)(widths.note ? printf("  %-*s  ", widths.note, note) : printf("  "));
}

void finding_print_table(const struct finding *finding)
{
    const struct diff *diff = &finding->diff;
    const struct console console = console_detect();
    struct page page = choose_rows(finding);
    const struct widths widths = widths_of(finding, &page, &console);
    text_print(stdout, finding->measure);
    end_title(finding);
    console_style(&console, STYLE_HEADING);
    print_cells(
        diff,
        &(struct cells){{"change"}, {""}, readable_confidence(diff), .medians = {{"old"}, {"new"}}},
        "", widths);
    fputs(row_key_heading(finding->by), stdout);
    console_style(&console, STYLE_PLAIN);
    putchar('\n');

    for (size_t i = 0; i < page.rows.count; i++) {
        const struct diff_row *row = page.rows.items[i];
        const struct cells cells = cells_of(diff, row, console.utf8);
        const char *note = note_on(finding, row);
        if (*note && finding_verdict(finding, row) != VERDICT_INCONCLUSIVE)
            console_style(&console, strcmp(note, "FAIL") == 0 ? STYLE_ALERT : STYLE_FAINT);
        const size_t column = print_cells(diff, &cells, note, widths);
        const size_t room = console.width > column ? console.width - column : 0;
        char *label = finding_label(finding, row, console.cuts ? room : SIZE_MAX);
        if (finding->by == BY_FILE) {
            console_path(&console, column, label);
            putchar('\n');
        } else {
            console_name(&console, column, label, row->detail);
        }
        free(label);
        if (*note)
            console_style(&console, STYLE_PLAIN);
    }
    if (page.hidden > 0)
        console_note(&console, "%s more changed: --limit 0 shows every change.",
                     readable_exact(page.hidden).text);
    else if (page.rows.count == 1 && diff->rows[0].change == 0)
        console_note(&console, "Nothing changed.");
    ARRAY_FREE(&page.rows);
}

static void print_markdown_row(const struct finding *finding, const struct diff_row *row)
{
    const struct cells cells = cells_of(&finding->diff, row, true);
    char *label = finding_label(finding, row, MARKDOWN_NAME_SIZE);
    fputs("| ", stdout);
    if (row == finding->diff.rows)
        fputs("**whole**", stdout);
    else
        quote_markdown(stdout, label, MARKDOWN_NAME_SIZE);
    free(label);
    if (row->detail) {
        putchar(' ');
        quote_markdown(stdout, row->detail, MARKDOWN_NAME_SIZE);
    }
    for (int side = 0; side < 2; side++)
        printf(" | %s%s%s", cells.medians[side].text, *cells.spreads[side].text ? " " : "",
               cells.spreads[side].text);
    const char *note = note_on(finding, row);
    printf(" | %s | %s", cells.change.text, cells.growth.text);
    if (*cells.interval.text)
        printf(" (%s)", cells.interval.text);
    printf(" | %s", strcmp(note, "FAIL") == 0 ? "**FAIL**" : note);
    if (finding_verdict(finding, row) == VERDICT_INCONCLUSIVE)
        printf(": %s", readable_more_runs(finding, row).text);
    puts(" |");
}

void finding_print_markdown(const struct finding *finding)
{
    const struct diff *diff = &finding->diff;
    fputs("### passtrace: ", stdout);
    quote_markdown(stdout, finding->measure, MARKDOWN_NAME_SIZE);
    end_title(finding);
    if (finding->gate) {
        static const char *const words[] = {[VERDICT_PASS] = "Passed",
                                            [VERDICT_INCONCLUSIVE] = "Inconclusive",
                                            [VERDICT_FAIL] = "Failed"};
        char *phrase = finding_sum_up(finding);
        printf("\n**%s:** %s.\n", words[finding_outcome(finding)], phrase);
        free(phrase);
    }
    printf("\n| %s | old | new | change | %%", row_key_heading(finding->by));
    if (diff_has_interval(diff, diff->rows))
        printf(" (%s)", readable_confidence(diff).text);
    puts(" | |\n|:--|--:|--:|--:|--:|:--|");
    struct page page = choose_rows(finding);
    for (size_t i = 0; i < page.rows.count; i++)
        print_markdown_row(finding, page.rows.items[i]);
    if (page.hidden > 0)
        printf("\n%s more changed.\n", readable_exact(page.hidden).text);
    ARRAY_FREE(&page.rows);
    for (size_t i = 0; i < diff->warnings.texts.count; i++) {
        fputs("\nWarning: ", stdout);
        quote_markdown(stdout, diff->warnings.texts.items[i].text, 2 * (size_t)MARKDOWN_NAME_SIZE);
        putchar('\n');
    }
}

/* A comparison's rows as a list, as text and as CSV. */
#ifndef TUI_VIEWS_DIFF_ROWS_H
#define TUI_VIEWS_DIFF_ROWS_H

#include "analyzer/diff/diff.h"
#include "tui/list/list.h"

/* Item N is row N, and its `row`. Returns the items' values, to be freed after the list. */
int64_t *diff_fill_list(struct list *list, const struct diff *diff, bool is_tree);

/* "+12.5%", "new" or "gone"; after a ~ if the change may be chance. */
struct readable diff_growth(const struct diff_row *row);

enum style diff_text_style(const struct diff_row *row);

/* "1.20 s -> 1.50 s  +300 ms  +25.0%" */
void diff_print_change(FILE *out, const struct diff *diff, const struct diff_row *row);

/* The spread of the row's runs, then the warnings and the prefixes, as safe lines. */
void diff_print_notes(FILE *out, const struct diff *diff, const struct diff_row *row);

void diff_save_csv(const struct list *list, FILE *out);

#endif

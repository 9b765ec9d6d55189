/* Rows with figures, as a list or a tree: what the page's tables and flame graphs are made of. */
#ifndef ANALYZER_EXPORT_HTML_SHEET_H
#define ANALYZER_EXPORT_HTML_SHEET_H

#include "analyzer/export/html/page.h"

/* What a column is to a flame graph. */
enum column_role {
    ROLE_NONE,
    ROLE_WIDTH,
    ROLE_SELF,   /* of the column before it */
    ROLE_OLD,    /* of the column after it. From here on, zeros tell something */
    ROLE_CHANGE, /* of the column before it */
    ROLE_CHANCE, /* three after a change: the ends of its interval, and its noise */
};

struct sheet_column {
    const char *name;
    const char *meaning; /* may be NULL */
    enum figure_unit unit;
    enum column_role role;
    int64_t whole;    /* what a share is a share of; 0 if the figures have no shares */
    int64_t *figures; /* by row */
};

/* The texts belong to the caller. */
struct sheet_row {
    const char *name;
    const char *note; /* may be NULL */
    uint32_t parent;  /* an earlier row's number, from 1; or 0 */
    bool overlaps;    /* other rows count its time too */
};

struct sheet {
    const char *section; /* see source/data.d.ts */
    const char *title;
    const char *noun;   /* what a row is */
    const char *remark; /* may be NULL */
    bool is_ranked;     /* so its first rows are kept before any other */
    bool has_more;      /* than it was given */
    ARRAY(struct sheet_row) rows;
    ARRAY(struct sheet_column) columns;
};

/* After the rows. Returns the column's figures, to be filled. */
int64_t *sheet_add_column(struct sheet *sheet, struct sheet_column column);
int64_t *sheet_add_measure(struct sheet *sheet, const struct measure *measure,
                           enum column_role role, int64_t whole);

/* Writes as many rows as fit, those with the largest share of any column first, and frees the
 * sheet. Columns without a figure other than 0 are left out, and so is a sheet of only those. */
void sheet_put(struct page *page, struct sheet *sheet, long bytes);

#endif

/* The JSON that the page is drawn from, and the room that is left for it. Its shape is `Page` in
 * source/data.d.ts. */
#ifndef ANALYZER_EXPORT_HTML_PAGE_H
#define ANALYZER_EXPORT_HTML_PAGE_H

#include "analyzer/base/intern.h"
#include "analyzer/export/job.h"
#include "analyzer/query/build/build.h"

enum {
    PAGE_MOST_BYTES = 1700000, /* the rest of 2 MB is for the source, and each part's last row */
    PAGE_LONGEST_TEXT = 400,
};

struct page {
    struct export_job *job;
    sqlite3 *db;
    struct error error; /* for queries; see page_holds() */
    FILE *out;
    FILE *texts; /* the items of `texts` */
    struct intern_table text_ids;
    size_t cut_texts;
    struct intern_table caveats; /* why the base may not be comparable */
    long limit; /* of the bytes in both streams, for the part that is being written */
};

/* Fails the job with the page's error unless the query succeeded. */
bool page_holds(struct page *page, bool succeeded);

/* Gives the next part so many bytes, or what is left. A part asks for room before each row. */
void page_allow(struct page *page, long bytes);
bool page_has_room(const struct page *page);
long page_spent(const struct page *page);

/* Writes any bytes as their index in `texts`; NULL is the empty text. */
void page_put_text(struct page *page, const char *text);

/* Each after a comma. QUERY_UNKNOWN is null. */
void page_add_text(struct page *page, const char *text);
void page_add_figure(struct page *page, int64_t figure);

/* Opens a JSON array that is an item of another, and counts it. */
void page_begin_item(struct page *page, size_t *count);

const char *page_unit(enum figure_unit unit);

/* Each writes members of the page's object, each with a comma after it. */
void page_put_summary(struct page *page, const struct build *build);
void page_put_charts(struct page *page, const struct build *build);
void page_put_caveats(struct page *page); /* after page_put_changes() */
void page_put_timeline(struct page *page);

/* Each writes items of `sheets`, each with a comma after it. */
void page_put_changes(struct page *page);
void page_put_passes(struct page *page);
void page_put_functions(struct page *page);
void page_put_build(struct page *page, const struct build *build);

/* Leaves a zeroed build as it is if the input is of none. Free it whatever the result. */
bool page_load_build(struct page *page, struct build *build);

#endif

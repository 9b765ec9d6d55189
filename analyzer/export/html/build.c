/* The sheets of `report --build`. */
#include "analyzer/export/html/sheet.h"

#include "analyzer/query/build/build.h"

#include <stddef.h>

enum {
    LIST_ROWS = 50,
    LIST_BYTES = 9000,
};

static const struct {
    const char *name; /* NULL for the list's own word */
    enum figure_unit unit;
    size_t offset;
} figures[] = {
    {"total", UNIT_NANOSECONDS, offsetof(struct build_row, total_dur)},
    {"cpu", UNIT_NANOSECONDS, offsetof(struct build_row, cpu_dur)},
    {"start", UNIT_NANOSECONDS, offsetof(struct build_row, start)},
    {NULL, UNIT_COUNT, offsetof(struct build_row, count)},
    {"resident", UNIT_BYTES, offsetof(struct build_row, resident)},
    {"alloc", UNIT_BYTES, offsetof(struct build_row, alloc_bytes)},
};

static void add_figures(struct sheet *sheet, const struct build_ranking *ranking, size_t which,
                        const char *name)
{
    int64_t *column =
        sheet_add_column(sheet, (struct sheet_column){.name = name, .unit = figures[which].unit});
    for (size_t row = 0; row < ranking->rows.count; row++)
        column[row] = *(const int64_t *)(const void *)((const char *)&ranking->rows.items[row] +
                                                       figures[which].offset);
}

static void put_list(struct page *page, const struct build *build, enum build_section section)
{
    const struct build_list *list = &build_lists[section];
    const struct build_ranking *ranking = &build->sections[section];
    struct sheet sheet = {"build", list->title, list->named,
                          section == BUILD_CRITICAL ? build_chain_origin(build) : NULL,
                          .has_more = ranking->has_more};
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct build_row *row = &ranking->rows.items[i];
        const char *note = section == BUILD_CRITICAL   ? NULL
                           : section == BUILD_FUNCTION ? row->file
                                                       : row->via;
        ARRAY_PUSH(&sheet.rows, (struct sheet_row){.name = row->name, .note = note});
    }
    /* What the list is ranked by comes first. */
    const size_t lead = list->by_size         ? offsetof(struct build_row, resident)
                        : list->by_allocation ? offsetof(struct build_row, alloc_bytes)
                                              : offsetof(struct build_row, total_dur);
    for (int is_lead = 1; is_lead >= 0; is_lead--)
        for (size_t i = 0; i < COUNT_OF(figures); i++) {
            const char *name = figures[i].name ? figures[i].name : list->counted;
            if (name != NULL && (figures[i].offset == lead) == is_lead)
                add_figures(&sheet, ranking, i, name);
        }
    sheet_put(page, &sheet, LIST_BYTES);
}

void page_put_build(struct page *page, const struct build *build)
{
    for (enum build_section section = 0; section < BUILD_SECTIONS; section++)
        if (build_lists[section].title != NULL)
            put_list(page, build, section);
}

/* A single compiler's run has headers and templates to rank, but no jobs or files. */
static void drop_jobs(struct build *build)
{
    build_shape_free(&build->shape);
    build->shape = (struct build_shape){0};
    for (enum build_section section = BUILD_COMMAND; section < BUILD_SECTIONS; section++)
        if (build_lists[section].names_are_paths && build_lists[section].counted == NULL &&
            build->sections[section].rows.count == 1)
            build_ranking_free(&build->sections[section]);
}

bool page_load_build(struct page *page, struct build *build)
{
    const struct build_request request = {.limit = LIST_ROWS};
    if (!page_holds(page, !build_is_given(page->db) ||
                              build_load(page->db, request, build, &page->error)))
        return false;
    if (build->shape.job_count <= 1)
        drop_jobs(build);
    return true;
}

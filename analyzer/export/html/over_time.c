/* What the page draws against time: charts of memory and of a build, and the timeline. */
#include "analyzer/export/html/page.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/memory/series.h"
#include "analyzer/query/timeline/timeline.h"

#include <sys/param.h>

enum {
    CHARTS_OF_A_KIND = 4,
    CHART_SLICES = 400,
    MOST_UNKNOWN = 50, /* stretches in a chart or a lane */
    TIMELINE_BYTES = 400000,
    ITEM_BYTES = 36, /* about */
    MOST_LANES = 120,
    MOST_COLUMNS = 8192,
    FEWEST_COLUMNS = 16,
    ROWS_IN_ALL = 96,
    MOST_ROWS = 12,
    FEWEST_ROWS = 2,
};

/* Of too many, the last stands for the rest and all between them: none is drawn as known. */
static void put_unknown(struct page *page, const stretch_set *unknown, int64_t origin)
{
    size_t count = 0;
    fputs("\"unknown\":[", page->out);
    for (size_t i = 0; i < MIN(unknown->count, MOST_UNKNOWN); i++) {
        page_begin_item(page, &count);
        put_integer(page->out, figure_add(unknown->items[i].start, -origin));
        page_add_figure(page, figure_add(count < MOST_UNKNOWN ? unknown->items[i].end
                                                              : ARRAY_LAST(unknown)->end,
                                         -origin));
        putc(']', page->out);
    }
    fputs("],", page->out);
}

/* Takes points by time, and writes for each slice its highest value and its last. */
struct plot {
    struct page *page;
    int64_t origin, step;
    struct series_point open;
    bool is_open;
    size_t count;
};

static void plot_flush(struct plot *plot)
{
    if (!plot->is_open)
        return;
    page_begin_item(plot->page, &plot->count);
    put_integer(plot->page->out, figure_add(plot->open.ts, -plot->origin));
    page_add_figure(plot->page, plot->open.high);
    page_add_figure(plot->page, plot->open.value);
    putc(']', plot->page->out);
    plot->is_open = false;
}

static void plot_add(struct plot *plot, struct series_point point)
{
    if (plot->is_open && figure_add(point.ts, -plot->open.ts) >= plot->step)
        plot_flush(plot);
    if (plot->is_open) {
        point.ts = plot->open.ts;
        point.high = MAX(point.high, plot->open.high);
    }
    plot->open = point;
    plot->is_open = true;
}

static struct plot plot_begin(struct page *page, const struct series *series, const char *title,
                              enum figure_unit unit)
{
    fputs("{\"words\":[", page->out);
    page_put_text(page, title);
    page_add_text(page, series->process);
    fprintf(page->out, "],\"unit\":\"%s\",", page_unit(unit));
    put_unknown(page, &series->unknown, series->origin);
    fputs("\"range\":[", page->out);
    put_integer(page->out, figure_add(series->begin, -series->origin));
    page_add_figure(page, figure_add(series->end, -series->origin));
    fputs("],\"points\":[", page->out);
    return (struct plot){page, series->origin,
                         .step = figure_add(series->end, -series->begin) / CHART_SLICES + 1};
}

static void plot_end(struct plot *plot, bool is_of_build)
{
    plot_flush(plot);
    fprintf(plot->page->out, "],\"isOfBuild\":%d},\n", is_of_build);
}

static void put_build_chart(struct page *page, const struct build_series *levels, const char *title,
                            enum figure_unit unit)
{
    if (levels->peak <= 0 || levels->levels.count == 0)
        return;
    const int64_t start = levels->levels.items[0].ts;
    const struct series frame = {
        .origin = start, .begin = start, .end = ARRAY_LAST(&levels->levels)->ts};
    struct plot plot = plot_begin(page, &frame, title, unit);
    for (size_t i = 0; i < levels->levels.count; i++) {
        const struct build_level level = levels->levels.items[i];
        plot_add(&plot, (struct series_point){level.ts, level.value, level.value});
    }
    plot_end(&plot, true);
}

/* Returns how many were left out. */
static size_t put_series(struct page *page, enum series_kind kind)
{
    series_list list = {0};
    const bool loaded = page_holds(page, series_load(page->db, kind, &list, &page->error));
    const size_t shown = loaded ? MIN(list.count, CHARTS_OF_A_KIND) : 0;
    for (size_t i = 0; i < shown; i++) {
        const struct series *series = &list.items[i];
        char *title = memory_format("%s%s%s", kind == SERIES_HEAP ? "live in " : "", series->name,
                                    series->estimated ? ", estimated" : "");
        struct plot plot = plot_begin(page, series, title, UNIT_BYTES);
        for (size_t point = 0; point < series->points.count; point++)
            plot_add(&plot, series->points.items[point]);
        plot_end(&plot, false);
        free(title);
    }
    const size_t left = list.count - shown;
    series_free(&list);
    return left;
}

void page_put_charts(struct page *page, const struct build *build)
{
    fputs("\"charts\":[", page->out);
    put_build_chart(page, &build->shape.memory, "memory of the build", UNIT_BYTES);
    put_build_chart(page, &build->shape.jobs, "jobs at once", UNIT_COUNT);
    size_t left = put_series(page, SERIES_HEAP);
    left += put_series(page, SERIES_RESIDENT);
    fprintf(page->out, "null],\"chartsLeft\":%zu,\n", left);
}

struct lanes {
    struct page *page;
    struct timeline_reader reader;
    struct timeline timeline;
    timeline_item_list items;
    int rows;
};

/* Keeps what the page draws, of the finest picture that has at most `most` items. Returns the time
 * of its columns. */
static int64_t read_lane(struct lanes *lanes, const struct timeline_lane *lane, size_t most)
{
    const int64_t start = MAX(lane->ts, lanes->timeline.ts);
    const int64_t dur = MAX(MIN(lane->end, lanes->timeline.end) - start, 0);
    timeline_item_list *items = &lanes->items;
    for (int columns = MOST_COLUMNS;; columns /= 2) {
        const struct timeline_window window = {start, dur / columns + 1, columns};
        timeline_read(&lanes->reader, lane, window, lane->top_row + lanes->rows, items);
        size_t kept = 0;
        for (size_t i = 0; i < items->count; i++) {
            const struct timeline_item *item = &items->items[i];
            if (item->kind == TIMELINE_SAMPLE ? item->is_wait
                                              : item->row < 0 || item->row >= lane->top_row)
                items->items[kept++] = *item;
        }
        items->count = kept;
        if (kept <= most || columns <= FEWEST_COLUMNS)
            return window.step;
    }
}

static void put_item(struct lanes *lanes, const struct timeline_lane *lane,
                     const struct timeline_item *item)
{
    static const char *const names[] = {[TIMELINE_COLLECTION] = "collection",
                                        [TIMELINE_GAP] = "lost events",
                                        [TIMELINE_DEATH] = "the recording broke off"};
    struct page *page = lanes->page;
    const bool is_span = item->kind == TIMELINE_SPAN;
    const int row = item->kind == TIMELINE_SAMPLE ? TIMELINE_STATE_ROW
                    : item->row < 0               ? TIMELINE_NOTE_ROW
                                                  : item->row - lane->top_row;
    put_integer(page->out, row);
    page_add_figure(page, item->ts - lanes->timeline.origin);
    page_add_figure(page, item->end - item->ts);
    page_add_text(page, item->kind == TIMELINE_LIFE ? lane->name
                        : names[item->kind]         ? names[item->kind]
                                                    : timeline_name(&lanes->reader, item->name));
    page_add_text(page, is_span ? timeline_detail(&lanes->reader, item->detail) : NULL);
    putc(']', page->out);
}

static void put_lane(struct lanes *lanes, const struct timeline_lane *lane, long bytes)
{
    struct page *page = lanes->page;
    page_allow(page, bytes);
    const int64_t step = read_lane(lanes, lane, (size_t)bytes / ITEM_BYTES);
    fputs("{\"words\":[", page->out);
    page_put_text(page, lane->title);
    page_add_text(page, lane->name);
    fputs("],", page->out);
    put_unknown(page, &lane->unknown, lanes->timeline.origin);
    fputs("\"items\":[", page->out);
    size_t count = 0;
    while (count < lanes->items.count && page_has_room(page)) {
        page_begin_item(page, &count);
        put_item(lanes, lane, &lanes->items.items[count - 1]);
    }
    fprintf(page->out, "],\"step\":%lld,\"cut\":%d},\n", (long long)step,
            count < lanes->items.count || lane->height > lane->top_row + lanes->rows);
}

static int compare_longer(const void *left, const void *right)
{
    return figure_order(*(const int64_t *)left, *(const int64_t *)right, false);
}

/* The longest lanes, in their order. Returns how many were left out. */
static size_t put_lanes(struct lanes *lanes)
{
    const struct timeline_lane *all = lanes->timeline.lanes.items;
    int64_t *durs = memory_zeroed(lanes->timeline.lanes.count + 1, sizeof *durs);
    size_t count = 0;
    for (size_t i = 0; i < lanes->timeline.lanes.count; i++)
        if (!all[i].is_level)
            durs[count++] = all[i].end - all[i].ts;
    qsort(durs, count, sizeof *durs, compare_longer);
    const size_t wanted = MAX(MIN(count, MOST_LANES), 1);
    const int64_t shortest = durs[wanted - 1];
    size_t ties = 0;
    for (size_t i = 0; i < wanted; i++)
        ties += durs[i] == shortest;
    free(durs);

    lanes->rows = MAX(MIN(ROWS_IN_ALL / (int)wanted, MOST_ROWS), FEWEST_ROWS);
    page_allow(lanes->page, TIMELINE_BYTES);
    const long limit = lanes->page->limit;
    size_t shown = 0;
    for (size_t i = 0; i < lanes->timeline.lanes.count && shown < wanted; i++) {
        const int64_t dur = all[i].end - all[i].ts;
        const long room = limit - page_spent(lanes->page);
        if (all[i].is_level || dur < shortest || (dur == shortest && ties == 0) || room <= 0 ||
            !job_goes_on(lanes->page->job))
            continue;
        ties -= dur == shortest;
        put_lane(lanes, &all[i], room / (long)(wanted - shown));
        shown++;
    }
    return count - shown;
}

void page_put_timeline(struct page *page)
{
    struct lanes lanes = {.page = page, .reader.sql.db = page->db};
    timeline_load(&lanes.reader, &lanes.timeline);
    fputs("\"lanes\":[", page->out);
    const size_t left = put_lanes(&lanes);
    fprintf(page->out, "null],\"lanesLeft\":%zu,\"range\":[", left);
    put_integer(page->out, lanes.timeline.ts - lanes.timeline.origin);
    page_add_figure(page, lanes.timeline.end - lanes.timeline.origin);
    fputs("],\n", page->out);
    page_holds(page, timeline_reader_check(&lanes.reader, &page->error));
    sequence_free(&lanes.reader.sql);
    ARRAY_FREE(&lanes.items);
    timeline_free(&lanes.timeline);
}

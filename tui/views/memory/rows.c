#include "tui/views/memory/rows.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/model/heap_names.h"
#include "analyzer/query/memory/pass_allocations.h"

enum {
    MOST_STACKS = 500,
    FRAMES_IN_A_NAME = 6,
};

static const char *const grouping_words[] = {"pass", "function", "line", "stack"};

/* By bytes, and by count. */
static const enum figure columns[2][6] = {
    {FIGURE_SELF_ALLOC_BYTES, FIGURE_PEAK_BYTES, FIGURE_LEAKED_BYTES, FIGURE_SELF_ALLOC_COUNT,
     FIGURE_LEAKED_COUNT, FIGURE_SHORT_LIVED},
    {FIGURE_SELF_ALLOC_COUNT, FIGURE_PEAK_BYTES, FIGURE_LEAKED_COUNT, FIGURE_SELF_ALLOC_BYTES,
     FIGURE_LEAKED_BYTES, FIGURE_SHORT_LIVED},
};

static const enum figure window_columns[][COUNT_OF(*columns)] = {
    [MEMORY_MOMENT] = {FIGURE_LIVE_BYTES, FIGURE_SELF_ALLOC_BYTES, FIGURE_LEAKED_BYTES,
                       FIGURE_SELF_ALLOC_COUNT, FIGURE_PEAK_BYTES, FIGURE_SHORT_LIVED},
    [MEMORY_RANGE] = {FIGURE_GROWTH_BYTES, FIGURE_SELF_ALLOC_BYTES, FIGURE_LIVE_BYTES,
                      FIGURE_SELF_ALLOC_COUNT, FIGURE_LEAKED_BYTES, FIGURE_PEAK_BYTES},
};

const char *keep_text(struct intern_table *texts, char *text)
{
    const uint32_t id = intern(texts, text, strlen(text));
    free(text);
    return intern_text(texts, id);
}

/* Its file and line, and its heap unless that is the default one. NULL if there is neither. */
static const char *detail_of(struct memory_rows *rows, const struct code_location *place,
                             const char *heap)
{
    const char *named = heap != NULL && strcmp(heap, "malloc") != 0 ? heap : NULL;
    if (place == NULL || place->file == NULL || place->line <= 0)
        return named;
    return keep_text(&rows->texts,
                     memory_format("%s%s%s:%" PRId64, named != NULL ? named : "",
                                   named != NULL ? "  " : "", basename(place->file), place->line));
}

static const char *stack_name(struct memory_rows *rows, const code_locations *frames)
{
    struct writing writing;
    FILE *out = writing_begin(&writing);
    for (size_t i = 0; i < MIN(frames->count, FRAMES_IN_A_NAME); i++)
        fprintf(out, "%s%s", i > 0 ? " < " : "", frames->items[i].function);
    return keep_text(&rows->texts, writing_end(&writing));
}

/* A stack's frames are its children. */
static void fill_items(struct list *list, struct memory_rows *rows, enum memory_grouping grouping)
{
    const bool stacks = grouping == MEMORY_BY_STACK;
    const struct code_entry *entries = rows->ranking.rows.items;
    size_t count = 1;
    for (size_t i = 0; i < rows->ranking.rows.count; i++)
        count += 1 + (stacks ? entries[i].frames.count : 0);
    list_create(list, count);
    list->is_tree = stacks;
    item_id id = 1;
    for (size_t i = 0; i < rows->ranking.rows.count; i++) {
        const code_locations *frames = &entries[i].frames;
        const item_id parent = id++;
        list->items[parent] = (struct item){
            .name = stacks ? stack_name(rows, frames) : frames->items->function,
            .detail = detail_of(rows, grouping == MEMORY_BY_LINE ? frames->items : NULL,
                                grouping != MEMORY_BY_PASS ? entries[i].heap : NULL),
            .values = entries[i].figures,
            .row = frames->items};
        for (size_t depth = 0; stacks && depth < frames->count; depth++) {
            const struct code_location *frame = &frames->items[depth];
            list->items[id++] = (struct item){.name = frame->function,
                                              .detail = detail_of(rows, frame, NULL),
                                              .row = frame,
                                              .parent = parent,
                                              .depth = 1};
        }
    }
}

static const char *heading_of(enum figure figure)
{
    return figure == FIGURE_PEAK_BYTES ? "at peak" : measure_total(&measures[figure])->name;
}

static bool is_mapped(const char *heap)
{
    return heap != NULL && strcmp(heap, MAPPED_HEAP) == 0;
}

static char *title_of(const struct code_ranking *ranking, struct memory_choice choice,
                      const char *heap, const struct allocation_facts *facts)
{
    const int64_t *whole = ranking->whole;
    struct writing writing;
    FILE *out = writing_begin(&writing);
    fprintf(out, "By %s", grouping_words[choice.grouping]);
    if ((choice.grouping == MEMORY_BY_PASS && heap != NULL) || is_mapped(heap))
        fprintf(out, " in %s", heap);
    fprintf(out, ": %s", facts->estimated && !is_mapped(heap) ? "about " : "");
    if (choice.extent == MEMORY_MOMENT) {
        fprintf(out, "%s%s live at the cursor", facts->lacks_blocks ? "at least " : "",
                readable_size(whole[FIGURE_LIVE_BYTES]).text);
        return writing_end(&writing);
    }
    if (choice.extent == MEMORY_RANGE && facts->skips_time)
        fputs("growth not known (rows: the last known stretch), ", out);
    else if (choice.extent == MEMORY_RANGE && facts->has_older_samples &&
             choice.grouping == MEMORY_BY_PASS)
        fprintf(out, "%s growth (older blocks shrink outside any span), ",
                readable_size(whole[FIGURE_GROWTH_BYTES]).text);
    else if (choice.extent == MEMORY_RANGE)
        fprintf(out, "%s%s growth, ", facts->lacks_blocks || facts->was_paused ? "at most " : "",
                readable_size(whole[FIGURE_GROWTH_BYTES]).text);
    fprintf(out, "%s allocated", readable_size(whole[FIGURE_SELF_ALLOC_BYTES]).text);
    if (whole[FIGURE_SELF_ALLOC_COUNT] > 0)
        fprintf(out, " in %s block%s", readable_count(whole[FIGURE_SELF_ALLOC_COUNT]).text,
                plural(whole[FIGURE_SELF_ALLOC_COUNT]));
    if ((facts->recorded || is_mapped(heap)) && choice.extent == MEMORY_WHOLE)
        fprintf(out, ", %s leaked", readable_size(whole[FIGURE_LEAKED_BYTES]).text);
    return writing_end(&writing);
}

static const char *name_heading(struct memory_rows *rows, struct memory_choice choice)
{
    const struct code_ranking *ranking = &rows->ranking;
    if (ranking->unlimited_count > (int64_t)ranking->rows.count)
        return keep_text(&rows->texts,
                         memory_format("top %zu of %s stacks", ranking->rows.count,
                                       readable_count(ranking->unlimited_count).text));
    if (choice.grouping == MEMORY_BY_PASS)
        return "pass, without children";
    return keep_text(&rows->texts,
                     memory_format("%s%s", grouping_words[choice.grouping],
                                   choice.shows_standard ? ", standard ones too" : ""));
}

static const char *advice_for(const struct app *app, struct memory_choice choice)
{
    if (choice.grouping != MEMORY_BY_PASS &&
        !measures_have(&app->measures.of_code, &measures[FIGURE_ALLOC_BYTES]))
        return NO_STACKS_ADVICE;
    if (choice.extent == MEMORY_WHOLE)
        return choice.grouping == MEMORY_BY_PASS ? NO_ALLOCATIONS_ADVICE : NO_STACKS_ADVICE;
    return choice.extent == MEMORY_MOMENT ? "No block is known to be live at the cursor."
                                          : "No block is known to have come or gone in this range.";
}

bool memory_rows_load(struct app *app, struct view *view, struct memory_choice choice,
                      const char *heap, struct memory_rows *rows, struct error *error)
{
    const bool counts = app->measure == &measures[FIGURE_ALLOC_COUNT];
    const enum figure *figures =
        choice.extent == MEMORY_WHOLE ? columns[counts] : window_columns[choice.extent];
    const bool stacks = choice.grouping == MEMORY_BY_STACK;
    const struct code_request request = {.by = stacks                              ? BY_STACK
                                               : choice.grouping == MEMORY_BY_LINE ? BY_LINE
                                                                                   : BY_FUNCTION,
                                         .sort = &measures[figures[choice.order]],
                                         .limit = stacks ? MOST_STACKS : 0,
                                         .skip_standard = !choice.shows_standard,
                                         .heap = is_mapped(heap) ? heap : NULL};
    struct allocation_facts facts = {0};
    if ((stacks && !app_need_spans(app, error)) || !allocation_facts_load(app->db, &facts, error) ||
        !(choice.grouping == MEMORY_BY_PASS
              ? pass_allocations_load(app->db, heap, &rows->ranking, error)
              : code_ranking_load(app->db, &request, &rows->ranking, error)))
        return false;
    view->scope = MEASURES_OF_ALLOCATING;
    if (choice.extent != MEMORY_WHOLE)
        view->measure_title = choice.extent == MEMORY_MOMENT ? "live" : "grew";
    if (rows->ranking.rows.count == 0) {
        rows->advice = advice_for(app, choice);
        return true;
    }
    struct list *list = &view->list;
    fill_items(list, rows, choice.grouping);
    struct sort_order order = {0};
    for (size_t i = 0; i < COUNT_OF(*columns); i++) {
        /* Stacks need the width, and are the largest by one figure only. */
        if (stacks && i != choice.order && i != MEMORY_ORDERS)
            continue;
        const int column = list_add_column(
            list, (struct column){heading_of(figures[i]), figures[i], measures[figures[i]].unit,
                                  .whole = measures[figures[i]].is_signed
                                               ? rows->ranking.risen
                                               : rows->ranking.whole[figures[i]]});
        if (i == choice.order && column >= 0)
            order.column = column;
    }
    list->name_heading = name_heading(rows, choice);
    list->bar_style = STYLE_MEMORY_BAR;
    list_sort(list, order);
    rows->title = keep_text(&rows->texts, title_of(&rows->ranking, choice, heap, &facts));
    return true;
}

void memory_rows_free(struct memory_rows *rows)
{
    code_ranking_free(&rows->ranking);
    intern_free(&rows->texts);
}

/* A level's lane: a column for the most that it was in each stretch of time. */
#include <math.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "tui/views/timeline/board.h"

/* A level shows in every column that it reaches into. */
static struct cells columns_of(const struct board *board, const struct timeline_item *item)
{
    const struct cells cells = board_cells(board, item);
    const int last = board_column(board, MAX(item->end - 1, item->ts));
    return (struct cells){cells.first, MIN(last + 1, board->window.columns)};
}

/* The scale is that of what is in sight, from 0 or from the least if that is lower. */
void board_draw_levels(const struct board *board, const struct timeline_lane *lane,
                       const timeline_item_list *items, int line)
{
    const struct timeline_item **highest =
        memory_zeroed((size_t)board->window.columns, sizeof(struct timeline_item *));
    double base = 0;
    double top = 0;
    for (size_t i = 0; i < items->count; i++) {
        const struct timeline_item *item = &items->items[i];
        const struct cells cells = columns_of(board, item);
        base = fmin(base, item->level);
        top = fmax(top, item->level);
        for (int column = cells.first; column < cells.end; column++)
            if (highest[column] == NULL || item->level > highest[column]->level)
                highest[column] = item;
    }
    const struct cells selected = lane == board_lane(board) && board->place->has_item
                                      ? columns_of(board, &board->place->item)
                                      : (struct cells){0};
    for (int column = 0; column < board->window.columns; column++) {
        if (highest[column] == NULL)
            continue;
        struct pen pen = {line, board->gutter + column, COLS};
        const double share = (highest[column]->level - base) / (top - base);
        const int steps = share > 0 ? (int)ceil(fmin(share, 1) * BAR_STEPS) : 0;
        const enum style style = column >= selected.first && column < selected.end ? STYLE_MATCH
                                 : steps > 0 ? STYLE_MEMORY_BAR
                                             : STYLE_DIM;
        draw_repeated(&pen, style, steps > 0 ? style_glyphs()->column[steps] : board_idle_glyph(),
                      1);
    }
    free((void *)highest);
}

#include "tui/views/diff/screen.h"

#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "tui/views/diff/rows.h"

static struct pen take_line(struct area *rest)
{
    rest->height--;
    return pen_at_line(rest->top++);
}

static void draw_summary(const struct app *app, const struct diff *diff, struct pen pen)
{
    struct writing writing;
    diff_print_change(writing_begin(&writing), diff, diff->rows);
    char *text = writing_end(&writing);
    draw_text(&pen, STYLE_STRONG, "all: ");
    draw_text(&pen, diff_is_noise(diff->rows) ? STYLE_PLAIN : diff_text_style(diff->rows), text);
    free(text);
    if (diff->old_runs + diff->new_runs > 2) {
        text = diff->pairs > 0
                   ? memory_format("  %zu pairs of runs", diff->pairs)
                   : memory_format("  medians of %zu and %zu runs", diff->old_runs, diff->new_runs);
        draw_text(&pen, STYLE_PLAIN, text);
        free(text);
    }
    if (pen_room(&pen) > (int)strlen("  old: ...")) {
        draw_text(&pen, STYLE_DIM, "  old: ");
        draw_tail(&pen, STYLE_DIM, app->base_name);
    }
}

void diff_draw(struct app *app, struct view *view, struct area *rest)
{
    enum {
        LINES_PER_WARNING = 8
    };
    struct diff_screen *shown = view->data;
    const struct diff *diff = &shown->diff;
    if (rest->height > 2)
        draw_summary(app, diff, take_line(rest));
    const size_t room = (size_t)(rest->height + LINES_PER_WARNING - 3) / LINES_PER_WARNING;
    const size_t count = diff->warnings.texts.count;
    for (size_t i = 0; i < count && i < room; i++) {
        struct pen pen = take_line(rest);
        draw_text(&pen, STYLE_WARNING, "warning: ");
        draw_text(&pen, STYLE_PLAIN,
                  i + 1 == room && room < count && i > 0 ? "there are more: D lists them"
                                                         : diff->warnings.texts.items[i].text);
    }
    if (shown->flame.diff != NULL)
        flame_graph_draw(&shown->flame.graph, *rest);
}

const struct diff_row *diff_selected_row(const struct view *view)
{
    const struct diff_screen *shown = view->data;
    return &shown->diff.rows[shown->flame.diff != NULL ? shown->flame.graph.selected
                                                       : list_selected(&view->list)];
}

void diff_status(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct diff_screen *shown = view->data;
    if (shown->flame.diff != NULL) {
        diff_print_change(out, &shown->diff, diff_selected_row(view));
        fprintf(out, "  %s", diff_selected_row(view)->name);
    }
}

void diff_describe(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct diff_screen *shown = view->data;
    const struct diff_row *row = diff_selected_row(view);
    if (shown->flame.diff != NULL) {
        text_print(out, row != shown->diff.rows ? row->name : "all");
        fputc('\n', out);
        diff_print_change(out, &shown->diff, row);
        fputc('\n', out);
    }
    diff_print_notes(out, &shown->diff, row);
}

bool diff_save(struct app *app, struct view *view, FILE *out, enum table_format format)
{
    (void)app;
    const bool saves = format == TABLE_CSV && view->list.items != NULL;
    if (saves)
        diff_save_csv(&view->list, out);
    return saves;
}

#include "tui/page.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analyzer/query/diagnostics.h"
#include "analyzer/query/open_spans.h"
#include "analyzer/text/safe.h"
#include "analyzer/text/units.h"
#include "tui/keymap.h"

enum {
    KEYS_WIDTH = 22
};

void page_close(struct page *page)
{
    free(page->text);
    *page = (struct page){0};
}

static FILE *open_page(struct page *page, const char *title)
{
    page_close(page);
    page->title = title;
    return open_memstream(&page->text, &page->size);
}

static void print_binding(FILE *out, const struct binding *binding)
{
    struct key_name previous = {""};
    int width = fprintf(out, " ");
    for (size_t i = 0; i < KEYS_PER_ACTION && binding->keys[i] != 0; i++) {
        struct key_name name = keymap_key_name(binding->keys[i]);
        if (strcmp(name.text, previous.text) != 0)
            width += fprintf(out, " %s", name.text);
        previous = name;
    }
    fprintf(out, "%*s%s\n", KEYS_WIDTH - width, "", binding->help);
}

void page_print_help(FILE *out)
{
    for (size_t action = 0; action < ACTION_COUNT; action++) {
        if (keymap[action].heading != NULL)
            fprintf(out, "%s\n", keymap[action].heading);
        print_binding(out, &keymap[action]);
    }
    fputs("\nA total includes the passes inside; self does not. A share is of the whole\n"
          "input: the row's self while the rows are sorted by that, and else its total.\n",
          out);
}

void page_open_help(struct page *page)
{
    FILE *out = open_page(page, "Help");
    if (out == NULL)
        return;
    page_print_help(out);
    fclose(out);
}

static void print_paragraph(FILE *out, const char *label, const char *text)
{
    fprintf(out, "%s: ", label);
    text_print(out, text);
    fputs("\n\n", out);
}

static void print_item(FILE *out, const struct list *list, const struct item *item)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "", [UNIT_NANOSECONDS] = " ns", [UNIT_BYTES] = " B"};
    print_paragraph(out, "Name", item->name);
    if (item->detail != NULL)
        print_paragraph(out, "Detail", item->detail);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        int64_t value = item->cost->figures[figure];
        if (value != QUERY_UNKNOWN)
            fprintf(out, "  %-12s %9s %18s%s\n", figure_infos[figure].heading,
                    readable_figure(figure, value).text, readable_exact(value).text,
                    units[figure_infos[figure].unit]);
    }
    if (item->parent != 0)
        fputs("\nInside, from the nearest:\n", out);
    for (item_id id = item->parent; id != 0; id = list->items[id].parent) {
        fputs("  ", out);
        text_print(out, list->items[id].name);
        fputc('\n', out);
    }
}

static bool print_diagnostics(FILE *out, sqlite3 *db, struct error *error)
{
    diagnostic_list diagnostics = {0};
    if (!diagnostics_load(db, &diagnostics, error))
        return false;
    for (size_t i = 0; i < diagnostics.count; i++) {
        const struct diagnostic *diagnostic = &diagnostics.items[i];
        if (diagnostic->path != NULL) {
            text_print(out, diagnostic->path);
            fputs(": ", out);
        }
        text_print(out, diagnostic->message);
        if (diagnostic->file_count > 1)
            fprintf(out, " (the worst of %" PRId64 " files)", diagnostic->file_count);
        fputs("\n\n", out);
    }
    diagnostics_free(&diagnostics);
    return true;
}

static bool print_open_spans(FILE *out, sqlite3 *db, struct error *error)
{
    open_span_list spans = {0};
    if (!open_spans_load(db, &spans, error))
        return false;
    for (size_t i = 0; i < spans.count; i++) {
        const struct open_span *span = &spans.items[i];
        if (i == 0 || span->utid != spans.items[i - 1].utid) {
            fprintf(out, "Open at the end in thread %" PRId64 " ", span->tid);
            text_print(out, span->thread_name);
            fputs(", outermost first:\n", out);
        }
        fprintf(out, "  %9s  ", readable_duration(span->dur).text);
        text_print(out, span->name);
        if (span->detail != NULL) {
            fputs("  ", out);
            text_print(out, span->detail);
        }
        fputc('\n', out);
    }
    open_spans_free(&spans);
    return true;
}

void page_open_details(struct page *page, const struct list *list, const struct banner *banner,
                       sqlite3 *db)
{
    FILE *out = open_page(page, "Details");
    if (out == NULL)
        return;
    if (list_selected(list) != 0)
        print_item(out, list, &list->items[list_selected(list)]);
    else
        fputs("No row is selected.\n", out);
    if (banner->text[0] != '\0') {
        struct error error;
        print_paragraph(out, "\nWarning", banner->text);
        if (!print_diagnostics(out, db, &error) || !print_open_spans(out, db, &error))
            print_paragraph(out, "Error", error.message);
    }
    fclose(out);
}

bool page_draw(struct page *page, struct area area)
{
    int last_start = draw_wrapped((struct area){0}, STYLE_PLAIN, page->text, 0) - area.height;
    page->first_line = MAX(MIN(page->first_line, last_start), 0);
    draw_wrapped(area, STYLE_PLAIN, page->text, page->first_line);
    return page->first_line < last_start;
}

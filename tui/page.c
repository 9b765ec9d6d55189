#include "tui/page.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    KEYS_WIDTH = 22
};

void page_close(struct page *page)
{
    free(page->text);
    *page = (struct page){0};
}

void page_open(struct page *page, const char *title, char *safe_text)
{
    page_close(page);
    page->title = title;
    page->text = safe_text;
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
    fprintf(out, "%*s%s\n", MAX(KEYS_WIDTH - width, 1), "", binding->help);
}

void page_print_keys(FILE *out, const char *view_title, const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->count; i++) {
        const char *heading = bindings->items[i].heading;
        if (heading == NULL && i == 0)
            heading = view_title;
        if (heading != NULL)
            fprintf(out, "%s\n", heading);
        print_binding(out, &bindings->items[i]);
    }
}

void page_open_help(struct page *page, const char *view_title, const struct bindings *bindings)
{
    struct writing writing;
    FILE *out = writing_begin(&writing);
    page_print_keys(out, view_title, bindings);
    fputs("\nA click selects a row, a tab or the column to sort by; a second one opens.\n"
          "A total includes the passes inside; self does not. A share is of the whole\n"
          "input, by the column sorted by if that adds up, and else by the first.\n",
          out);
    page_open(page, "Help", writing_end(&writing));
}

void page_act(struct page *page, enum action action, int page_height)
{
    const int64_t line = (int64_t)page->first_line + keymap_distance((int)action, page_height);
    page->first_line = (int)MIN(MAX(line, 0), INT32_MAX);
    if (action == ACTION_BACK || action == ACTION_QUIT || action == ACTION_OPEN ||
        action == ACTION_HELP || action == ACTION_ALL_DETAILS)
        page_close(page);
}

void page_draw(struct page *page, struct area area)
{
    int last_start = draw_wrapped((struct area){0}, STYLE_PLAIN, page->text, 0) - area.height;
    page->first_line = MAX(MIN(page->first_line, last_start), 0);
    draw_wrapped(area, STYLE_PLAIN, page->text, page->first_line);
    page->has_more = page->first_line < last_start;
}

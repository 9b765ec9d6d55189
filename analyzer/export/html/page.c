#include "analyzer/export/html/page.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/quote.h"

#include <string.h>
#include <sys/param.h>

bool page_holds(struct page *page, bool succeeded)
{
    if (!succeeded)
        job_fail(page->job, "%s", page->error.message);
    return job_goes_on(page->job);
}

long page_spent(const struct page *page)
{
    return ftell(page->out) + ftell(page->texts);
}

void page_allow(struct page *page, long bytes)
{
    const long wanted = page_spent(page) + bytes;
    page->limit = MIN(wanted, PAGE_MOST_BYTES);
}

bool page_has_room(const struct page *page)
{
    return page_spent(page) < page->limit;
}

/* To be freed. It ends between characters. */
static char *shortened(const char *text)
{
    int size = PAGE_LONGEST_TEXT;
    while (size > PAGE_LONGEST_TEXT - 3 && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    return memory_format("%.*s…", size, text);
}

/* Without a `<`, nothing can end the element that holds the JSON. */
static void store_text(struct page *page, const char *text)
{
    const bool is_long = strnlen(text, PAGE_LONGEST_TEXT + 1) > PAGE_LONGEST_TEXT;
    char *cut = is_long ? shortened(text) : NULL;
    char *inert = quote_inert_copy(is_long ? cut : text);
    page->cut_texts += is_long;
    fputs(page->text_ids.texts.count > 1 ? ",\"" : "\"", page->texts);
    for (const char *at = inert; *at != '\0'; at++)
        if (*at == '<' || *at == '"' || *at == '\\' || (unsigned char)*at < ' ')
            fprintf(page->texts, "\\u%04x", (unsigned)*at);
        else
            putc(*at, page->texts);
    putc('"', page->texts);
    free(inert);
    free(cut);
}

void page_put_text(struct page *page, const char *text)
{
    text = text != NULL ? text : "";
    const size_t known = page->text_ids.texts.count;
    const uint32_t id = intern(&page->text_ids, text, strnlen(text, PAGE_LONGEST_TEXT + 1));
    if (id > known)
        store_text(page, text);
    put_integer(page->out, id - 1);
}

void page_add_text(struct page *page, const char *text)
{
    putc(',', page->out);
    page_put_text(page, text);
}

void page_add_figure(struct page *page, int64_t figure)
{
    putc(',', page->out);
    if (figure == QUERY_UNKNOWN)
        fputs("null", page->out);
    else
        put_integer(page->out, figure);
}

void page_begin_item(struct page *page, size_t *count)
{
    fputs((*count)++ > 0 ? ",[" : "[", page->out);
}

const char *page_unit(enum figure_unit unit)
{
    return unit == UNIT_NANOSECONDS ? "ns" : unit == UNIT_BYTES ? "bytes" : "count";
}

/* One page that needs no network: the files of source/, with the data in them. */
#include "analyzer/export/html/page.h"

#include "analyzer/base/memory.h"

#include <string.h>

/* The assembler reads the files, so the Makefile names them as this object's prerequisites. */
#define SOURCE(file) ".incbin \"analyzer/export/html/source/" file "\"\n"
#define EMBED(name, files)                                                           \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte 0\n" \
            ".popsection");                                                          \
    extern const char(name)[]

EMBED(page_markup, SOURCE("page.html"));
EMBED(page_style, SOURCE("page.css"));
/* clang-format off */
EMBED(page_script, SOURCE("common.js") SOURCE("sheet.js") SOURCE("table.js") SOURCE("flame.js")
                   SOURCE("chart.js") SOURCE("timeline.js") SOURCE("main.js"));
/* clang-format on */

/* A list of objects ends in a null, which spares its writers the count. */
static void put_data(struct page *page)
{
    struct build build = {0};
    if (page_load_build(page, &build)) {
        page_put_summary(page, &build);
        page_put_charts(page, &build);
        fputs("\"sheets\":[", page->out);
        page_put_changes(page);
        page_put_passes(page);
        page_put_functions(page);
        page_put_build(page, &build);
        fputs("null],\n", page->out);
        page_put_caveats(page);
        page_put_timeline(page);
    }
    build_free(&build);
    fprintf(page->out, "\"cutTexts\":%zu,\"longestText\":%d", page->cut_texts, PAGE_LONGEST_TEXT);
}

/* Writes the markup up to the mark, and returns what follows that. */
static const char *put_until(FILE *out, const char *markup, const char *mark)
{
    const char *at = strstr(markup, mark);
    fwrite(markup, 1, (size_t)(at - markup), out);
    return at + strlen(mark);
}

static void html_write(struct export_job *job, FILE *out)
{
    char *data = NULL;
    char *texts = NULL;
    size_t data_size;
    size_t texts_size;
    struct page page = {.job = job,
                        .db = job->db,
                        .out = memory_checked(open_memstream(&data, &data_size)),
                        .texts = memory_checked(open_memstream(&texts, &texts_size))};
    put_data(&page);
    fclose(page.out);
    fclose(page.texts);
    if (!job->failed) {
        const char *rest = put_until(out, page_markup, "/* style */");
        fputs(page_style, out);
        rest = put_until(out, rest, "{}");
        fprintf(out, "{%s,\n\"texts\":[%s]}", data, texts);
        rest = put_until(out, rest, "/* script */");
        fputs(page_script, out);
        fputs(rest, out);
    }
    intern_free(&page.text_ids);
    intern_free(&page.caveats);
    free(data);
    free(texts);
}

const struct export_format html_export = {.write = html_write, .takes_base = true, .judges = true};

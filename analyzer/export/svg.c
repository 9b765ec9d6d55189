/* A flame graph as a picture. In an <img> there are no scripts and no tooltips, so the labels and
 * the legend tell what matters, and it has a background of its own. */
#include "analyzer/export/flame_layout.h"
#include "analyzer/query/code/idle.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/short_name.h"
#include "analyzer/db/sequence.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* In pixels. */
enum {
    WIDTH = 1000, /* about that of an issue's text, so that it is hardly scaled down */
    MARGIN = 12,
    GRAPH_WIDTH = WIDTH - 2 * MARGIN,
    LINE = 18,
    BASELINE = 13,
    PADDING = 3,
    GRAPH_TOP = MARGIN + 3 * LINE + 10,
    SWATCH = 54,
};
#define CHARACTER_WIDTH 7.25 /* of the common monospace fonts at 12 pixels */

/* In columns of text. */
enum {
    LINE_COLUMNS = 134,
    TITLE_COLUMNS = 110,
    TOOLTIP_COLUMNS = 200,
    LEAST_LABEL = 3,
    LEAST_NAME_BY_FIGURE = 16,
};

enum {
    MOST_WARNINGS = 8
};

#define FULL_CHANGE 0.5 /* from here on, a colour gets no stronger */

struct picture {
    FILE *out;
    const struct export_options *options;
    struct flame_tree tree;
    struct flame_layout layout;
};

/* Controls, invalid bytes and non-characters, which XML cannot hold, are spelled out. */
static void put_text(FILE *out, const char *text, size_t columns)
{
    char fitted[TEXT_FIT_SIZE(TOOLTIP_COLUMNS)];
    text_fit(fitted, sizeof fitted, text, columns);
    for (const char *at = fitted; *at != '\0'; at++)
        if (strchr("<>&", *at) != NULL)
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
        else
            putc(*at, out);
}

static void put_line(FILE *out, int left, int top, const char *text)
{
    fprintf(out, "<text class=\"note\" x=\"%d\" y=\"%d\">", left, top + BASELINE);
    put_text(out, text, LINE_COLUMNS);
    fputs("</text>\n", out);
}

/* Red and blue differ to the colour-blind too. All of them are light enough for black text. */
static uint32_t change_colour(double growth)
{
    const double strength = pow(fmin(fabs(growth) / FULL_CHANGE, 1), 0.7);
    const int strongest[2][3] = {{0x5a, 0x9b, 0xf0}, {0xf5, 0x64, 0x55}};
    const int neutral = 0xe4;
    uint32_t colour = 0;
    for (size_t i = 0; i < 3; i++)
        colour = colour << 8 |
                 (uint32_t)lround(neutral + strength * (strongest[growth > 0][i] - neutral));
    return colour;
}

static double growth_of(const int64_t total[FLAME_SIDES])
{
    const double change = (double)(total[FLAME_NEW] - total[FLAME_OLD]);
    return total[FLAME_OLD] > 0 ? change / (double)total[FLAME_OLD] : change > 0;
}

static uint32_t colour_of(const struct picture *picture, const struct flame_box *box,
                          const char *name)
{
    static const uint32_t warm[] = {0xf6a36b, 0xf8b878, 0xf9cd7e, 0xf39a7e,
                                    0xf3dc8c, 0xf0b05e, 0xf7b59b};
    const uint32_t grey = 0xd0d4d9;
    if (picture->tree.has_base)
        return change_colour(growth_of(box->total));
    size_t hash = 0;
    for (const char *at = name; *at != '\0'; at++)
        hash = hash * 31 + (unsigned char)*at;
    return box->folded > 0 || box->depth == 0 ? grey : warm[hash % COUNT_OF(warm)];
}

static struct readable readable_change(enum figure_unit unit, const int64_t total[FLAME_SIDES])
{
    const int64_t change = total[FLAME_NEW] - total[FLAME_OLD];
    struct readable text;
    snprintf(text.text, sizeof text.text, "%s%.20s", change > 0 ? "+" : "",
             readable_in(unit, change).text);
    return text;
}

/* "1.20 ms, 7.5%", or "1.00 ms -> 1.20 ms, +200 us, +20.0%". To be freed. */
static char *figures_of(const struct flame_tree *tree, const int64_t total[FLAME_SIDES])
{
    const struct readable now = readable_in(tree->unit, total[FLAME_NEW]);
    if (!tree->has_base)
        return memory_format(
            "%s, %s", now.text,
            readable_share(total[FLAME_NEW], tree->nodes.items[0].total[FLAME_NEW]).text);
    if (total[FLAME_OLD] == 0 && total[FLAME_NEW] > 0)
        return memory_format("%s, new", now.text);
    return memory_format("%s -> %s, %s, %+.1f%%", readable_in(tree->unit, total[FLAME_OLD]).text,
                         now.text, readable_change(tree->unit, total).text, 100 * growth_of(total));
}

static void put_label(const struct picture *picture, const struct flame_box *box, const char *name,
                      size_t columns)
{
    const struct flame_tree *tree = &picture->tree;
    const struct readable figure = tree->has_base ? readable_change(tree->unit, box->total)
                                                  : readable_in(tree->unit, box->total[FLAME_NEW]);
    const size_t figure_columns = 1 + strlen(figure.text);
    char *brief = short_name(name, 1);
    const bool has_figure =
        columns >= figure_columns + MIN(text_width(brief), LEAST_NAME_BY_FIGURE);
    const size_t room = has_figure ? columns - figure_columns : columns;
    char *label = short_name(name, room);
    put_text(picture->out, label, room);
    if (has_figure)
        fprintf(picture->out, " <tspan fill=\"#2a2a2a\">%s</tspan>", figure.text);
    free(label);
    free(brief);
}

static void put_box(const struct picture *picture, const struct flame_box *box)
{
    FILE *out = picture->out;
    const struct flame_tree *tree = &picture->tree;
    char more[sizeof(struct readable) + sizeof "( more)"];
    snprintf(more, sizeof more, "(%s more)", readable_exact(box->folded).text);
    const char *name =
        box->folded > 0 ? more : intern_text(&tree->names, tree->nodes.items[box->node].name);
    const double left = MARGIN + box->left * GRAPH_WIDTH;
    const double width = box->width * GRAPH_WIDTH;
    const int top = GRAPH_TOP + (int)box->depth * LINE;

    char *figures = figures_of(tree, box->total);
    fputs("<g><title>", out);
    put_text(out, name, TOOLTIP_COLUMNS);
    putc('\n', out);
    put_text(out, figures, TOOLTIP_COLUMNS);
    free(figures);
    fprintf(out, "</title><rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#%06x\"/>",
            left, top, width - fmin(1, width / 4), LINE - 1, colour_of(picture, box, name));
    const double columns = (width - 2 * PADDING) / CHARACTER_WIDTH;
    if (columns >= LEAST_LABEL) {
        fprintf(out, "<text x=\"%.1f\" y=\"%d\">", left + PADDING, top + BASELINE);
        put_label(picture, box, name, (size_t)columns);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void put_change_legend(FILE *out, int top)
{
    static const struct {
        double growth;
        const char *label;
    } steps[] = {
        {-FULL_CHANGE, "-50%"}, {-0.1, "-10%"}, {0, "same"}, {0.1, "+10%"}, {FULL_CHANGE, "+50%"}};
    int left = MARGIN;
    for (size_t i = 0; i < COUNT_OF(steps); i++, left += SWATCH)
        fprintf(out,
                "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>"
                "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                left, top, SWATCH - 1, LINE - 1, change_colour(steps[i].growth), left + SWATCH / 2,
                top + BASELINE, steps[i].label);
    put_line(
        out, left + MARGIN, top,
        "Colour: the change, with callees. Width: the larger of old and new. Callers are above.");
}

static void put_heading(const struct picture *picture)
{
    FILE *out = picture->out;
    const struct export_options *options = picture->options;
    const struct flame_tree *tree = &picture->tree;
    const int64_t *whole = tree->nodes.items[0].total;
    char *figures = tree->has_base
                        ? figures_of(tree, whole)
                        : memory_format("%s", readable_in(tree->unit, whole[FLAME_NEW]).text);
    const bool is_time = strcmp(tree->measure, measures[FIGURE_TOTAL_DUR].name) == 0;
    char *title = memory_format("%s by %s: %s", is_time ? "time" : tree->measure,
                                options->by == BY_PATH ? "span" : "function", figures);
    char *source = memory_format("%s%s%s", tree->has_base ? options->base_name : "",
                                 tree->has_base ? " -> " : "", options->inputs_name);
    fputs("<title>", out);
    put_text(out, title, TITLE_COLUMNS);
    fprintf(out,
            "</title>\n<style>@media (prefers-color-scheme: dark) { .page { fill: #161b22; stroke: "
            "#3d444d } .note { fill: #e6edf3 } }</style>\n"
            "<rect class=\"page\" width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#fff\" "
            "stroke=\"#d0d7de\"/>\n"
            "<text class=\"note\" x=\"%d\" y=\"%d\" font-size=\"14\" font-weight=\"bold\">",
            MARGIN, MARGIN + BASELINE);
    put_text(out, title, TITLE_COLUMNS);
    fputs("</text>\n", out);
    put_line(out, MARGIN, MARGIN + LINE + 1, source);
    if (tree->has_base)
        put_change_legend(out, MARGIN + 2 * LINE + PADDING);
    else
        put_line(
            out, MARGIN, MARGIN + 2 * LINE,
            "Width: the cost, with callees. Callers are above. Colours only tell names apart.");
    free(source);
    free(title);
    free(figures);
}

/* Takes the text, and breaks it into lines. */
static void add_note(struct intern_table *lines, char *text)
{
    for (const char *rest = text; *rest != '\0'; rest += *rest == ' ') {
        size_t size = strnlen(rest, LINE_COLUMNS + 1);
        const char *blank = size > LINE_COLUMNS ? memrchr(rest, ' ', size) : NULL;
        size = blank != NULL ? (size_t)(blank - rest) : size;
        intern(lines, rest, size);
        rest += size;
    }
    free(text);
}

static struct intern_table notes_of(const struct picture *picture,
                                    const struct intern_table *warnings)
{
    const struct flame_layout *layout = &picture->layout;
    const struct flame_tree *tree = &picture->tree;
    struct intern_table lines = {0};
    if (layout->boxes.count == 0)
        add_note(&lines, memory_format("Nothing has any %s.", tree->measure));
    if (picture->options->selection != NULL)
        add_note(&lines, memory_format("Selection: %.400s", picture->options->selection));
    if (tree->runs[FLAME_NEW] > 1 || tree->runs[FLAME_OLD] > 1)
        add_note(&lines, memory_format("Means of %s old and %s new runs.",
                                       readable_exact(tree->runs[FLAME_OLD]).text,
                                       readable_exact(tree->runs[FLAME_NEW]).text));
    if (tree->idle.texts.count > 0)
        add_note(&lines, idle_sentence(intern_text(&tree->idle, 1), tree->idle.texts.count));
    if (layout->too_narrow > 0)
        add_note(&lines, memory_format("Left out: %s narrow frame%s, still counted in the callers. "
                                       "--focus REGEX shows a part.",
                                       readable_exact(layout->too_narrow).text,
                                       plural(layout->too_narrow)));
    if (layout->too_deep > 0)
        add_note(&lines, memory_format("Left out: %s frame%s past depth %d, still counted in the "
                                       "callers. --hide REGEX shortens stacks.",
                                       readable_exact(layout->too_deep).text,
                                       plural(layout->too_deep), FLAME_MOST_DEPTH));
    for (size_t i = 0; i < MIN(warnings->texts.count, MOST_WARNINGS); i++)
        add_note(&lines, memory_format("Note: %.400s.", warnings->texts.items[i].text));
    if (warnings->texts.count > MOST_WARNINGS)
        add_note(&lines,
                 memory_format("And %zu more notes.", warnings->texts.count - MOST_WARNINGS));
    return lines;
}

static void put_picture(const struct picture *picture, const struct intern_table *notes)
{
    FILE *out = picture->out;
    const int notes_top = GRAPH_TOP + ((int)picture->layout.depth + 1) * LINE + MARGIN / 2;
    const int height = notes_top + (int)notes->texts.count * LINE + MARGIN / 2;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d "
            "%d\" "
            "role=\"img\" font-size=\"12\" fill=\"#111\" "
            "font-family=\"ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n",
            WIDTH, height, WIDTH, height);
    put_heading(picture);
    for (size_t i = 0; i < picture->layout.boxes.count; i++)
        put_box(picture, &picture->layout.boxes.items[i]);
    for (size_t i = 0; i < notes->texts.count; i++)
        put_line(out, MARGIN, notes_top + (int)i * LINE, notes->texts.items[i].text);
    fputs("</svg>\n", out);
}

static void take_warning(void *warnings, sqlite3_stmt *row)
{
    intern(warnings, sequence_text(row, 0), strlen(sequence_text(row, 0)));
}

static void svg_write(struct export_job *job, FILE *out)
{
    static const char faults[] = "SELECT message FROM diagnostic";
    struct picture picture = {.out = out, .options = job->options};
    struct intern_table warnings = {0};
    job->warnings = &warnings;
    if (flame_tree_load(&picture.tree, job)) {
        if (picture.tree.has_shrunk)
            job_warn(job,
                     "stacks that shrank are left out, since a flame graph has no negative widths");
        job_rows(job, faults, take_warning, &warnings);
        struct export_job base = {.db = job->options->base, .error = job->error};
        if (base.db != NULL)
            job_rows(&base, faults, take_warning, &warnings);
        job->failed |= base.failed;
        text_assume_utf8();
        picture.layout = flame_layout_of(&picture.tree);
        struct intern_table notes = notes_of(&picture, &warnings);
        put_picture(&picture, &notes);
        intern_free(&notes);
    }
    job->warnings = NULL;
    intern_free(&warnings);
    ARRAY_FREE(&picture.layout.boxes);
    flame_tree_free(&picture.tree);
}

const struct export_format svg_export = {
    .write = svg_write, .has_stacks = true, .takes_base = true};

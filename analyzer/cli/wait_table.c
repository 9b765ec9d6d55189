#include "analyzer/cli/wait_table.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/frontend/tables/grid.h"
#include "analyzer/model/function_names.h"
#include "analyzer/query/code/waits.h"

#include <string.h>
#include <sys/param.h>

enum {
    REPORT_ROWS = 5,
    NEGLIGIBLE = 100, /* a report leaves out waits under 1/100 of the run */
    MOST_CALL_WIDTH = 22,
};

static const char *call_of(const struct call_wait *wait)
{
    return wait->reason ? wait->reason : "(unknown)";
}

static void print_wait(const struct console *console, const struct call_wait *wait,
                       size_t call_width)
{
    const bool is_wide = console->width >= GRID_WIDE;
    size_t column = (size_t)console_figure(console, 9, readable_duration(wait->dur).text);
    column += (size_t)console_figure(console, 6, readable_count(wait->count).text);
    if (is_wide)
        column += (size_t)console_figure(console, 7, readable_duration(wait->max_dur).text);
    column += (size_t)console_word(console, (int)call_width, call_of(wait));
    char *source = is_wide || !console->cuts || !wait->span_name
                       ? code_location_source(&wait->caller, false)
                       : NULL;
    char *detail =
        memory_format("%s%s%s%s", source ? source : "", source && wait->span_name ? " " : "",
                      wait->span_name ? "in " : "", wait->span_name ? wait->span_name : "");
    console_function(console, column,
                     wait->caller.function ? wait->caller.function : UNKNOWN_FUNCTION, detail);
    free(detail);
    free(source);
}

static void print_page(const struct console *console, const struct call_wait *waits, size_t count)
{
    size_t call_width = strlen("call");
    for (size_t index = 0; index < count; index++)
        call_width = MAX(call_width, MIN(text_width(call_of(&waits[index])), MOST_CALL_WIDTH));
    console_heading(console);
    console_figure(console, 9, "wait");
    console_figure(console, 6, "waits");
    if (console->width >= GRID_WIDE)
        console_figure(console, 7, "longest");
    console_word(console, (int)call_width, "call");
    fputs("caller", stdout);
    console_style(console, STYLE_PLAIN);
    putchar('\n');
    for (size_t index = 0; index < count; index++)
        print_wait(console, &waits[index], call_width);
}

static void print_rows(const struct call_wait *waits, size_t count, enum table_format format)
{
    static const char *const columns[] = {"reason",    "function", "file",  "line",
                                          "span_name", "wait_dur", "waits", "max_dur"};
    struct table *table = table_begin(stdout, format, columns, COUNT_OF(columns));
    for (size_t index = 0; index < count; index++) {
        const struct call_wait *wait = &waits[index];
        table_text(table, wait->reason);
        table_text(table, wait->caller.function);
        table_text(table, wait->caller.file);
        table_figure(table, wait->caller.line);
        table_text(table, wait->span_name);
        table_figure(table, wait->dur);
        table_figure(table, wait->count);
        table_figure(table, wait->max_dur);
    }
    table_end(table);
}

bool wait_table_print(sqlite3 *db, int64_t limit, enum table_format format, struct error *error)
{
    const struct console console = console_detect();
    call_waits waits;
    const bool loaded = call_waits_load(db, format == TABLE_ALIGNED, &waits, error);
    const size_t count = limit > 0 ? MIN((size_t)limit, waits.count) : waits.count;
    if (loaded && format != TABLE_ALIGNED) {
        print_rows(waits.items, count, format);
    } else if (loaded && count == 0) {
        puts("No wait was recorded.");
    } else if (loaded) {
        print_page(&console, waits.items, count);
        console_note_more_rows(&console, (int64_t)(waits.count - count));
    }
    call_waits_free(&waits);
    return loaded;
}

bool wait_table_report(sqlite3 *db, const struct console *console, int64_t run_dur,
                       struct error *error)
{
    call_waits waits;
    const bool loaded = call_waits_load(db, true, &waits, error);
    size_t count = 0;
    while (count < MIN(waits.count, REPORT_ROWS) && !waits.items[count].is_minor &&
           waits.items[count].dur >= run_dur / NEGLIGIBLE)
        count++;
    if (loaded && count > 0) {
        putchar('\n');
        print_page(console, waits.items, count);
        if (count < waits.count)
            console_note(console, "More%s: passtrace top --by wait.",
                         ARRAY_LAST(&waits)->is_minor ? ", with idle threads and waits for children"
                                                      : "");
    }
    call_waits_free(&waits);
    return loaded;
}

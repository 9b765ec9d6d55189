#include "analyzer/query/banner.h"

#include "analyzer/query/code/ranking.h"
#include "analyzer/query/crash.h"
#include "analyzer/query/diagnostics.h"
#include "analyzer/query/ending.h"
#include "analyzer/query/foreign_inputs.h"
#include "analyzer/query/processes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void append(struct banner *banner, const char *format,
                                                         ...)
{
    const size_t used = strlen(banner->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(banner->text + used, sizeof banner->text - used, format, arguments);
    va_end(arguments);
}

/* Names the newest death or, if none, the newest process whose recording is not closed. */
static bool describe_endings(sqlite3 *db, struct banner *banner, const process_list *processes,
                             struct error *error)
{
    const struct process *named = NULL;
    size_t count = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *process = &processes->items[i];
        if (!ending_is_abrupt(process->ending) && process->crash_signal <= 0)
            continue;
        count++;
        banner->is_grave |= process->ending != ENDING_RUNNING;
        if (!named || process_compare_news(process, named) < 0)
            named = process;
    }
    if (!named)
        return true;
    append(banner, "%.100s ", named->name);
    if (named->pid != QUERY_UNKNOWN)
        append(banner, "(pid %" PRId64 ") ", named->pid);
    struct crash crash;
    const bool loaded = crash_load(db, named->upid, &crash, error);
    if (crash.cause.signal == 0)
        append(banner, "%s", ending_describe(named->ending, named->exit_code).text);
    else
        append(banner, "crashed%s%.100s: %s", crash.frames.count > 0 ? " in " : "",
               crash.frames.count > 0 ? crash.frames.items[0].function : "",
               crash_describe(&crash.cause, named->pid).text);
    crash_free(&crash);
    if (named->open_span_count > 0)
        append(banner, " with %" PRId64 " span%s open", named->open_span_count,
               named->open_span_count == 1 ? "" : "s");
    if (count > 1)
        append(banner, ", and %zu more did not finish", count - 1);
    return loaded;
}

static void describe_losses(struct banner *banner, const diagnostic_list *diagnostics)
{
    if (diagnostics->count == 0)
        return;
    banner->is_grave = true;
    append(banner, "%s%s", banner->text[0] ? "; " : "", diagnostics->items[0].message);
    if (diagnostics->count > 1 || diagnostics->items[0].file_count > 1)
        append(banner, " (and more: see the diagnostic view)");
}

bool banner_load(sqlite3 *db, struct banner *banner, struct error *error)
{
    process_list processes = {0};
    diagnostic_list diagnostics = {0};
    struct allocation_facts facts = {0};
    struct foreign_inputs foreign = {0};
    *banner = (struct banner){0};
    const bool loaded =
        processes_load(db, &processes, error) && diagnostics_load(db, &diagnostics, error) &&
        allocation_facts_load(db, &facts, error) && foreign_inputs_load(db, &foreign, error) &&
        describe_endings(db, banner, &processes, error);
    describe_losses(banner, &diagnostics);
    if (facts.estimated)
        append(banner, "%sallocation figures are estimates from samples",
               banner->text[0] ? "; " : "");
    if (foreign.clock_note)
        append(banner, "%s%s", banner->text[0] ? "; " : "", foreign.clock_note);
    foreign_inputs_free(&foreign);
    processes_free(&processes);
    diagnostics_free(&diagnostics);
    return loaded;
}

/* The lines of the report's header that tell what time its figures cover, and what the heartbeats
 * know beyond it. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/model/moment.h"

#include <string.h>

enum {
    WINDOWS_SHOWN = 6
};

bool report_load_windows(sqlite3 *db, struct report *report, struct error *error)
{
    return known_windows_load(db, &report->windows, error) &&
           throttled_load(db, &report->throttled, error) &&
           (report->windows.count == 0 ||
            life_load(db, report->windows.items[0].upid, &report->life, error));
}

static void print_window(const struct report *report, const struct known_window *window)
{
    fputs(readable_duration(window->dur).text, stdout);
    if (window->wall_time != QUERY_UNKNOWN)
        printf(", %s", moment_range_text(window->wall_time, window->dur).text);
    if (report->processes.count > 1) {
        fputs(" in ", stdout);
        text_print_fit(stdout, window->process, REPORT_HEAP_WIDTH);
    }
    putchar('\n');
}

static void print_hole(const struct known_window *window)
{
    if (window->cause != NULL && strcmp(window->cause, "rotated") != 0)
        printf("%s %s\n%*s", readable_duration(window->unknown_dur).text,
               strcmp(window->cause, "paused") == 0 ? "paused" : "not known, between snapshots",
               REPORT_LABEL_WIDTH, "");
}

void report_windows(const struct report *report)
{
    const known_windows *windows = &report->windows;
    for (size_t i = 0; i < windows->count; i++) {
        report_label(&report->console, i > 0 ? "" : "window");
        if (i == WINDOWS_SHOWN && !report->all) {
            printf("and %zu more, which --all shows\n", windows->count - i);
            break;
        }
        print_hole(&windows->items[i]);
        print_window(report, &windows->items[i]);
    }
    if (windows->count > 0)
        printf("%*sthe figures are of that time alone, except resident and life\n",
               REPORT_LABEL_WIDTH, "");
}

static void print_level(int64_t last, int64_t most, const char *noun)
{
    if (last == QUERY_UNKNOWN)
        return;
    printf(", %s %s%s", readable_exact(last).text, noun, plural(last));
    if (most > last)
        printf(" (%s at most)", readable_exact(most).text);
}

static void print_resident(const struct life *life)
{
    printf("resident %s at the end", readable_size(life->last_resident).text);
    if (life->highest_resident > life->last_resident && life->highest_wall_time != QUERY_UNKNOWN)
        printf("; %s on %s", readable_size(life->highest_resident).text,
               moment_clock_text(life->highest_wall_time).text);
    putchar('\n');
    for (int step = 0; step < LIFE_STEPS; step++)
        if (life->resident[step] == QUERY_UNKNOWN)
            return;
    printf("%*sby eighths, in MiB:", REPORT_LABEL_WIDTH, "");
    for (int step = 0; step < LIFE_STEPS; step++)
        printf(" %.0f", (double)life->resident[step] / (1 << 20));
    putchar('\n');
}

static void print_life(const struct report *report)
{
    const struct life *life = &report->life;
    if (report->windows.count == 0 || life->last_resident == QUERY_UNKNOWN)
        return;
    report_label(&report->console, "life");
    if (report->processes.count > 1) {
        text_print_fit(stdout, report->windows.items[0].process, REPORT_HEAP_WIDTH);
        fputs(": ", stdout);
    }
    print_resident(life);
    if (life->cpu_dur == QUERY_UNKNOWN)
        return;
    printf("%*s%s of CPU", REPORT_LABEL_WIDTH, "", readable_duration(life->cpu_dur).text);
    if (life->major_faults > 0)
        print_level(life->major_faults, 0, "major fault");
    print_level(life->threads, life->most_threads, "thread");
    print_level(life->descriptors, life->most_descriptors, "descriptor");
    putchar('\n');
}

static void print_throttled(const struct report *report)
{
    const struct throttled *throttled = &report->throttled;
    if (throttled->dur <= 0)
        return;
    report_label(&report->console, "throttled");
    printf("%s in %s period%s, by its cgroup's CPU quota\n%*s",
           readable_duration(throttled->dur).text, readable_exact(throttled->periods).text,
           plural(throttled->periods), REPORT_LABEL_WIDTH, "");
    if (throttled->window_dur != QUERY_UNKNOWN)
        printf("%s in the window; ",
               throttled->window_dur > 0 ? readable_duration(throttled->window_dur).text : "none");
    printf("last seen %s\n", throttled->last_wall_time != QUERY_UNKNOWN
                                 ? moment_clock_text(throttled->last_wall_time).text
                                 : "at an unknown time");
}

void report_life(const struct report *report)
{
    print_life(report);
    print_throttled(report);
}

/* The part of `passtrace report` that tells how much memory a process had when it died. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"

enum {
    NEAR_LIMIT_PERCENT = 90,
};

static size_t print_label(const char *label)
{
    return (size_t)printf("  %-11s", label);
}

static void print_cgroup(const struct console *console, const struct last_state *state)
{
    print_label("cgroup");
    fputs(readable_size(state->cgroup_usage).text, stdout);
    if (state->cgroup_limit == QUERY_UNKNOWN) {
        puts(", no limit");
        return;
    }
    printf(" of %s (%s)", readable_size(state->cgroup_limit).text,
           readable_share(state->cgroup_usage, state->cgroup_limit).text);
    if (state->cgroup_usage >= state->cgroup_limit / 100 * NEAR_LIMIT_PERCENT) {
        console_style(console, STYLE_ALERT);
        fputs(": near its memory limit", stdout);
        console_style(console, STYLE_PLAIN);
    }
    putchar('\n');
}

static void print_live(const struct console *console, const struct last_state *state)
{
    print_label("live");
    printf("%s in %s block%s from ", readable_size(state->heap.bytes).text,
           readable_exact(state->heap.count).text, plural(state->heap.count));
    text_print_fit(stdout, state->heap.name, REPORT_HEAP_WIDTH);
    puts(state->heap.caveat);
    for (size_t i = 0; i < state->paths.count; i++) {
        const struct holding *path = &state->paths.items[i];
        const int column = printf("%21s  ", readable_size(path->bytes).text);
        console_name(console, (size_t)column, path->name, NULL);
    }
}

void report_last_state(const struct console *console, const struct process *process,
                       const struct last_state *state)
{
    if (state->labels)
        console_name(console, print_label("labels"), state->labels, NULL);
    if (state->wall_time != QUERY_UNKNOWN) {
        print_label("heartbeat");
        printf("last at %s\n", readable_date(state->wall_time).text);
    }
    if (state->resident != QUERY_UNKNOWN) {
        print_label("resident");
        printf("%s, %s at peak\n", readable_size(state->resident).text,
               readable_size(process->peak_resident).text);
    }
    if (state->cgroup_usage != QUERY_UNKNOWN)
        print_cgroup(console, state);
    if (state->heap.name)
        print_live(console, state);
}

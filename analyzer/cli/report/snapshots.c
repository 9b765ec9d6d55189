/* The lines of `passtrace report` on triggers: why a snapshot was saved, or which a trace has. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"

enum {
    MAX_SNAPSHOTS = 5
};

static void print_snapshot(const struct report *report, const struct snapshot_row *snapshot)
{
    report_label(&report->console, snapshot->is_input ? "trigger" : "snapshot");
    text_print(stdout, snapshot->reason);
    printf("\n%*sat %s", REPORT_LABEL_WIDTH, "", readable_moment(snapshot->wall_time).text);
    if (!snapshot->is_input || report->snapshots.saved.count > 1) {
        fputs(", in ", stdout);
        text_print(stdout, snapshot->file);
    }
    puts(snapshot->is_early ? "; an early copy, without the time after" : "");
}

void report_snapshots(const struct report *report, bool are_inputs)
{
    const struct snapshots *snapshots = &report->snapshots;
    const size_t count = snapshots->saved.count;
    if (count > 0 && snapshots->saved.items[0].is_input == are_inputs) {
        const size_t shown = report->all || count < MAX_SNAPSHOTS ? count : MAX_SNAPSHOTS;
        for (size_t i = 0; i < shown; i++)
            print_snapshot(report, &snapshots->saved.items[i]);
        if (shown < count)
            printf("%*s(%s older: --all shows every one)\n", REPORT_LABEL_WIDTH, "",
                   readable_exact((int64_t)(count - shown)).text);
    }
    for (size_t i = 0; i < snapshots->skipped.count && !are_inputs; i++) {
        report_label(&report->console, i == 0 ? "skipped" : "");
        text_print(stdout, snapshots->skipped.items[i]);
        putchar('\n');
    }
}

/* The part of `passtrace report` that tells where a process crashed. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"

#include <signal.h>
#include <string.h>

enum {
    MAX_LINES = 40,
    FEWEST_BEFORE_CUT = 192, /* more, where some were inlined */
    MAX_NAME_WIDTH = 48,
};

static bool is_cut_at(const struct crash *crash, size_t index)
{
    return index >= FEWEST_BEFORE_CUT && index + 1 < crash->frames.count &&
           strcmp(crash->frames.items[index].function, "(unknown)") == 0;
}

static void print_frames(const struct report *report, const struct crash *crash)
{
    const size_t count = crash->frames.count;
    size_t i = 0;
    for (size_t lines = 0; i < count && (report->all || lines < MAX_LINES); lines++) {
        size_t period = 0;
        const size_t repeats = report->all ? 0 : crash_repeats(crash, i, &period);
        if (repeats > 0) {
            console_note(&report->console, "         (%zu more frames repeat the last %zu)",
                         repeats, period);
            i += repeats;
            continue;
        }
        const struct wait_frame *frame = &crash->frames.items[i];
        if (is_cut_at(crash, i)) {
            console_note(&report->console, "         (frames were left out here%s)",
                         crash->cause.signal == SIGSEGV ? ": so deep a stack may have overflowed"
                                                        : "");
            i++;
            continue;
        }
        const int column = printf("    %s ", i++ == 0 ? "  in" : "from");
        console_name(&report->console, (size_t)column, frame->function, frame->place);
        /* What calls main is the same everywhere. */
        if (!report->all && strcmp(frame->function, "main") == 0)
            return;
    }
    if (i < count)
        console_note(&report->console, "         (%zu more: --all shows them)", count - i);
}

void report_crash(const struct report *report, const struct crash *crash)
{
    fputs("  thread", stdout);
    if (crash->thread_name[0] != '\0') {
        putchar(' ');
        text_print_fit(stdout, crash->thread_name, MAX_NAME_WIDTH);
    }
    if (crash->cause.tid != QUERY_UNKNOWN)
        printf(" (tid %" PRId64 ")", crash->cause.tid);
    puts(crash->frames.count > 0 ? " took the signal:"
                                 : " took the signal; its stack is not known");
    print_frames(report, crash);
}

#include "analyzer/frontend/diff_verdict.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/command.h"

#include <math.h>

enum {
    MOST_STEPS = 32
};

enum verdict finding_verdict(const struct finding *finding, const struct diff_row *row)
{
    return finding->gate ? gate_judge(finding->gate, &finding->diff, row) : VERDICT_PASS;
}

char *finding_label(const struct finding *finding, const struct diff_row *row, size_t width)
{
    char *label = memory_format("%s", row == finding->diff.rows ? "(whole)" : row->name);
    size_t used = row->parent ? text_width(label) : 0;
    for (int steps = 1; row->parent; steps++) {
        row = &finding->diff.rows[row->parent];
        used += text_width(row->name) + sizeof " > " - 1;
        const bool fits =
            steps < MOST_STEPS && used + (row->parent ? sizeof "... > " - 1 : 0) <= width;
        char *longer = memory_format("%s > %s", fits ? row->name : "...", label);
        free(label);
        label = longer;
        if (!fits)
            break;
    }
    return label;
}

struct readable readable_growth(const struct diff_row *row)
{
    struct readable growth = {"-"};
    if (row->old.median == 0)
        return growth;
    const double percent = 100 * (double)row->change / fabs((double)row->old.median);
    if (fabs(percent) < 99999.5)
        snprintf(growth.text, sizeof growth.text, "%+.*f%%", fabs(percent) < 99.95, percent);
    else
        snprintf(growth.text, sizeof growth.text, "%+.0e%%", percent);
    return growth;
}

char *finding_sum_up(const struct finding *finding, size_t *failures)
{
    size_t counts[VERDICTS] = {0};
    for (size_t i = 0; i < finding->diff.count; i++)
        counts[finding_verdict(finding, &finding->diff.rows[i])]++;
    *failures = counts[VERDICT_FAIL];
    sqlite3_str *text = sqlite3_str_new(NULL);
    if (*failures)
        sqlite3_str_appendf(text, "%lld row%s", (long long)*failures, plural((int64_t)*failures));
    sqlite3_str_appendf(text, "%s grew by more than %s", *failures ? "" : "nothing",
                        finding->gate_limit);
    if (counts[VERDICT_NOISE])
        sqlite3_str_appendf(text, ", leaving out %lld inside the noise",
                            (long long)counts[VERDICT_NOISE]);
    if (counts[VERDICT_SMALL])
        sqlite3_str_appendf(text, "%s %lld too small to matter",
                            counts[VERDICT_NOISE] ? " and" : ", leaving out",
                            (long long)counts[VERDICT_SMALL]);
    char *built = sqlite3_str_finish(text);
    char *phrase = memory_format("%s", built ? built : "");
    sqlite3_free(built);
    return phrase;
}

static void say_failure(const struct finding *finding, const struct diff_row *row)
{
    if (finding_verdict(finding, row) != VERDICT_FAIL)
        return;
    char *label = finding_label(finding, row, SIZE_MAX);
    const enum figure_unit unit = finding->diff.unit;
    const struct readable growth = readable_growth(row);
    command_say("FAIL %s%s%s: %s grew from %s to %s (%s)", label, row->detail ? " " : "",
                row->detail ? row->detail : "", finding->measure,
                readable_in(unit, row->old.median).text, readable_in(unit, row->new.median).text,
                row->old.median == 0 ? "new" : growth.text);
    free(label);
}

bool finding_say_verdict(const struct finding *finding)
{
    const struct diff *diff = &finding->diff;
    for (size_t i = 0; i + 1 < diff->count; i++)
        say_failure(finding, &diff->rows[diff->order[i]]);
    say_failure(finding, &diff->rows[0]);
    size_t failures;
    char *phrase = finding_sum_up(finding, &failures);
    command_say("%s on %s: %s", failures ? "failed" : "passed", finding->measure, phrase);
    free(phrase);
    if (failures && diff->unit == UNIT_NANOSECONDS && diff->old_runs + diff->new_runs == 2)
        command_say("one run on each side cannot tell growth from noise; see record --repeat");
    return failures == 0;
}

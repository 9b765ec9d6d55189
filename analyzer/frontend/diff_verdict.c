#include "analyzer/frontend/diff_verdict.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/command.h"

#include <math.h>
#include <sys/param.h>

enum {
    MOST_STEPS = 32,
    MOST_DOUBTS_SAID = 5,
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

static struct readable growth_by(int64_t change, int64_t old)
{
    struct readable growth = {"-"};
    if (old == 0)
        return growth;
    const double percent = 100 * (double)change / fabs((double)old);
    if (fabs(percent) < 99900)
        snprintf(growth.text, sizeof growth.text, "%+.*f%%", fabs(percent) < 99.95, percent);
    else
        snprintf(growth.text, sizeof growth.text, "x%.30s",
                 readable_count(figure_add(change, old) / old).text);
    return growth;
}

struct readable readable_growth(const struct diff_row *row)
{
    return growth_by(row->change, row->old.median);
}

static struct readable interval_end(enum figure_unit unit, const struct diff_row *row,
                                    int64_t change)
{
    return row->old.median != 0 ? growth_by(change, row->old.median) : readable_in(unit, change);
}

struct readable readable_bounds(enum figure_unit unit, const struct diff_row *row)
{
    struct readable text;
    snprintf(text.text, sizeof text.text, "%.13s to %.13s", interval_end(unit, row, row->low).text,
             interval_end(unit, row, row->high).text);
    return text;
}

struct readable readable_interval(const struct diff *diff, const struct diff_row *row)
{
    return diff_has_interval(diff, row) ? readable_bounds(diff->unit, row) : (struct readable){""};
}

struct readable readable_confidence(const struct diff *diff)
{
    struct readable text;
    snprintf(text.text, sizeof text.text, "%.4g%% interval", 100 * (1 - diff->risk));
    return text;
}

static struct readable runs_in_words(int64_t count)
{
    struct readable text;
    snprintf(text.text, sizeof text.text, "%s %.9s more run%.1s",
             count < GATE_MANY_RUNS ? "about" : "over", readable_exact(count).text, plural(count));
    return text;
}

struct readable readable_more_runs(const struct finding *finding, const struct diff_row *row)
{
    return runs_in_words(gate_more_runs(finding->gate, &finding->diff, row));
}

enum verdict finding_outcome(const struct finding *finding)
{
    enum verdict worst = VERDICT_PASS;
    for (size_t i = 0; i < finding->diff.count; i++)
        worst = MAX(worst, finding_verdict(finding, &finding->diff.rows[i]));
    return worst == VERDICT_SMALL ? VERDICT_PASS : worst;
}

char *finding_sum_up(const struct finding *finding)
{
    long long counts[VERDICTS] = {0};
    for (size_t i = 0; i < finding->diff.count; i++)
        counts[finding_verdict(finding, &finding->diff.rows[i])]++;
    const long long failed = counts[VERDICT_FAIL];
    const long long open = counts[VERDICT_INCONCLUSIVE];
    sqlite3_str *text = sqlite3_str_new(NULL);
    if (failed)
        sqlite3_str_appendf(text, "%lld row%s grew", failed, plural(failed));
    else if (open)
        sqlite3_str_appendf(text, "%lld row%s may have grown", open, plural(open));
    else
        sqlite3_str_appendall(text, "nothing grew");
    sqlite3_str_appendf(text, " by more than %s", finding->gate_limit);
    if (failed && open)
        sqlite3_str_appendf(text, ", and %lld more may have", open);
    if (counts[VERDICT_SMALL])
        sqlite3_str_appendf(text, ", leaving out %lld too small to matter", counts[VERDICT_SMALL]);
    char *built = sqlite3_str_finish(text);
    char *phrase = memory_format("%s", built ? built : "");
    sqlite3_free(built);
    return phrase;
}

static void say_row(const struct finding *finding, const struct diff_row *row, enum verdict verdict)
{
    const struct diff *diff = &finding->diff;
    char *label = finding_label(finding, row, SIZE_MAX);
    char *name =
        memory_format("%s%s%s", label, row->detail ? " " : "", row->detail ? row->detail : "");
    const struct readable growth = readable_growth(row);
    const struct readable interval = readable_interval(diff, row);
    if (verdict == VERDICT_FAIL)
        command_say("FAIL %s: %s grew from %s to %s (%s%s%s)", name, finding->measure,
                    readable_in(diff->unit, row->old.median).text,
                    readable_in(diff->unit, row->new.median).text,
                    row->old.median == 0 ? "new" : growth.text,
                    row->low < row->high ? ", within " : "",
                    row->low < row->high ? interval.text : "");
    else
        command_say("unsure of %s: %s changed by %s; %s a side would decide", name,
                    finding->measure, interval.text, readable_more_runs(finding, row).text);
    free(name);
    free(label);
}

/* Largest change first, and the whole last. */
static void say_rows(const struct finding *finding, enum verdict verdict, size_t most)
{
    const struct diff *diff = &finding->diff;
    for (size_t i = 0; i < diff->count && most > 0; i++) {
        const struct diff_row *row = &diff->rows[i + 1 < diff->count ? diff->order[i] : 0];
        if (finding_verdict(finding, row) == verdict) {
            say_row(finding, row, verdict);
            most--;
        }
    }
}

void finding_say_verdict(const struct finding *finding)
{
    static const char *const words[] = {[VERDICT_PASS] = "passed",
                                        [VERDICT_INCONCLUSIVE] = "inconclusive",
                                        [VERDICT_FAIL] = "failed"};
    const struct diff *diff = &finding->diff;
    const enum verdict outcome = finding_outcome(finding);
    if (outcome != VERDICT_PASS)
        say_rows(finding, outcome, outcome == VERDICT_FAIL ? SIZE_MAX : MOST_DOUBTS_SAID);
    char *phrase = finding_sum_up(finding);
    command_say("%s on %s: %s", words[outcome], finding->measure, phrase);
    free(phrase);
    if (outcome == VERDICT_FAIL && diff->unit == UNIT_NANOSECONDS &&
        diff->old_runs + diff->new_runs == 2)
        command_say("one run on each side cannot tell growth from noise; see passtrace compare");
}

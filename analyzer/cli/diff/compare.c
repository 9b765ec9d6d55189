/* passtrace compare: runs two commands in turns until the verdict is sure. */
#include "analyzer/base/memory.h"
#include "analyzer/base/text/amount.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/diff/turns.h"
#include "analyzer/diff/looks.h"
#include "analyzer/frontend/measure_help.h"
#include "analyzer/frontend/progress.h"

#include <string.h>
#include <time.h>

enum {
    LEAST_PAIRS = 2, /* one tells nothing of chance */
    /* Without a gate, the whole's interval is to be this narrow, as a part of the whole or else of
     * its change. */
    PARTS_OF_WHOLE = 25,
    PARTS_OF_CHANGE = 2,
};

struct contest {
    struct judging judging;
    struct turns turns;
    struct progress progress;
    int64_t warm_ups;
    int64_t budget; /* in nanoseconds */
    int64_t start;
    size_t pairs;
    size_t pairs_judged;
};

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * 1000 * 1000 + time.tv_nsec;
}

/* Records only what the measures need, since the rest would add to the times. */
static void choose_recording(const struct judging *judging, struct turns_request *request)
{
    const bool of_code = key_is_code(judging->request.by);
    bool allocates = of_code && judging->measures.count == 0;
    request->cpu = request->waits = "off";
    for (size_t i = 0; i < judging->measures.count; i++) {
        const struct measure *measure =
            measure_find(judging->measures.items[i], judging->request.by);
        if (measure == NULL)
            continue;
        if (measure->weights != NULL
                ? measure->weights->has_heaps
                : measure->unit == UNIT_BYTES && measure->origin != FROM_NOWHERE)
            allocates = true;
        else if (measure_is_wait(measure))
            request->waits = "100us";
        else if (measure->weights != NULL)
            request->cpu = "1000";
    }
    if (request->alloc == NULL)
        request->alloc = !allocates ? "off" : of_code ? "stacks" : "counts";
}

static void show_progress(struct contest *contest, size_t number)
{
    char text[80] = "a warm-up";
    const int size = number == 0 ? 0
                                 : snprintf(text, sizeof text, "pair %zu, %.9s of %.9s", number,
                                            readable_duration(now() - contest->start).text,
                                            readable_duration(contest->budget).text);
    if (contest->pairs_judged > 0) {
        const struct diff *diff = &contest->judging.findings.items[0].diff;
        snprintf(text + size, sizeof text - (size_t)size, "; whole %.20s",
                 readable_interval(diff, diff->rows).text);
    }
    progress_say(&contest->progress, text);
}

/* The sides go first in turn, so that neither gains from a drift or from the other's caches. */
static enum turn run_pair(struct contest *contest, size_t number)
{
    enum turn turn = TURN_DONE;
    show_progress(contest, number);
    for (size_t i = 0; turn == TURN_DONE && i < SIDES; i++) {
        const enum side side = (i == 1) == (number == 0 || number % 2 == 1) ? NEW : OLD;
        turn = turns_take(&contest->turns, side, number);
        if (turn == TURN_FAILED) {
            progress_clear(&contest->progress);
            turns_explain_failure(&contest->turns, side);
        }
    }
    if (turn != TURN_DONE || number == 0)
        turns_discard(&contest->turns, number);
    return turn;
}

/* After both runs, so that the two follow each other closely. */
static bool read_pair(struct contest *contest)
{
    bool loaded = true;
    /* The first runs bring any warnings. */
    if (++contest->pairs == 1)
        progress_clear(&contest->progress);
    for (enum side side = OLD; loaded && side < SIDES; side++) {
        char *path = turns_path(&contest->turns, side, contest->pairs);
        loaded = judging_add_runs(&contest->judging, side, path);
        free(path);
    }
    /* No verdict comes of this look: it finds a missing measure before more time is spent. */
    return loaded && (contest->pairs > 1 || judging_look(&contest->judging));
}

static bool look(struct contest *contest)
{
    progress_clear(&contest->progress);
    contest->pairs_judged = contest->pairs;
    return judging_look(&contest->judging);
}

static bool is_sure(const struct judging *judging)
{
    if (judging->fail_over)
        return judging_outcome(judging) != VERDICT_INCONCLUSIVE;
    for (size_t i = 0; i < judging->findings.count; i++) {
        const struct diff_row *whole = judging->findings.items[i].diff.rows;
        const int64_t width = figure_add(whole->high, -whole->low);
        if (width > llabs(whole->old.median) / PARTS_OF_WHOLE &&
            width > llabs(whole->change) / PARTS_OF_CHANGE)
            return false;
    }
    return true;
}

/* Whether another pair would end beyond the budget, if it takes as long as the others. */
static bool is_spent(const struct contest *contest)
{
    const int64_t spent = now() - contest->start;
    return spent + spent / ((int64_t)contest->pairs + contest->warm_ups) > contest->budget;
}

/* Returns why it ended, or NULL after an error. */
static const char *take_turns(struct contest *contest)
{
    enum turn turn = TURN_DONE;
    for (int64_t i = 0; turn == TURN_DONE && i < contest->warm_ups; i++)
        turn = run_pair(contest, 0);
    while (turn == TURN_DONE && (turn = run_pair(contest, contest->pairs + 1)) == TURN_DONE) {
        if (!read_pair(contest))
            return NULL;
        if (look_is_due(contest->pairs)) {
            if (!look(contest))
                return NULL;
            if (is_sure(&contest->judging))
                return "sure";
        }
        if (contest->pairs == MOST_PAIRS)
            return "gave up";
        if (contest->pairs >= LEAST_PAIRS && is_spent(contest))
            return "out of time";
    }
    return turn == TURN_STOPPED ? "interrupted" : NULL;
}

static int hold(struct contest *contest)
{
    contest->start = now();
    contest->progress = progress_begin("running");
    const char *ending = take_turns(contest);
    progress_clear(&contest->progress);
    if (ending == NULL)
        return EXIT_UNUSABLE;
    command_say("%s after %zu pair%s of runs, in %s", ending, contest->pairs,
                plural((int64_t)contest->pairs), readable_duration(now() - contest->start).text);
    if (contest->pairs < LEAST_PAIRS || (contest->pairs_judged < contest->pairs && !look(contest)))
        return EXIT_UNUSABLE;
    return judging_report(&contest->judging);
}

static bool is_blank(const char *command)
{
    return command[strspn(command, " \t\n")] == '\0';
}

int command_compare(int argc, char **argv)
{
    static const char *const alloc_modes[] = {"off", "counts", "sampled", "stacks", NULL};
    struct contest contest = {.judging = judging_defaults(), .warm_ups = 1};
    struct turns_request request = {0};
    const char *budget = "2min";
    int alloc_mode = -1;
    const struct command_option options[] = {
        JUDGING_OPTIONS(contest.judging),
        {"budget", 0, "DURATION", .text = &budget,
         .help = "start no pair of runs that would end later than this (default: 2min)"},
        {"warm-up", 0, "N", .number = &contest.warm_ups,
         .help = "first run each command N times, which do not count (default: 1)"},
        {"output", 'o', "DIR", .text = &request.kept,
         .help = "keep the runs in DIR/old and DIR/new, for diff and tui"},
        {"alloc", 0, .choice = &alloc_mode, .choices = alloc_modes,
         .help = "as for record (default: the least that the measures need)"},
        {"passes", 0, .flag = &request.passes,
         .help = "record the passes of each gcc, clang and rustc that runs"},
        SELECTION_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "compare",
        .operands = "'OLD CMD' 'NEW CMD'",
        .description =
            "Records two shell commands in turns, until the verdict is sure or the "
            "time is spent, and shows what changed as diff does. The commands get no "
            "input, and their output is dropped. Ctrl-C gives the verdict so far. "
            "Without --on, a gate is on cpu as well as total, if the program has passes.",
        .options = options,
        .print_more_help = measures_print_help,
    };
    const struct operands commands = command_parse(&syntax, argc, argv);
    if (commands.count != SIDES)
        return command_usage_error(&syntax, "compare needs two commands, each in quotes, not %d",
                                   commands.count);
    if (is_blank(commands.words[OLD]) || is_blank(commands.words[NEW]))
        return command_usage_error(&syntax, "a command is empty");
    if (amount_parse(budget, strlen(budget), &contest.budget) != UNIT_NANOSECONDS)
        return command_usage_error(&syntax, "--budget takes a time, such as 90s, not '%s'", budget);
    struct error error;
    if (!selection_check(&inputs_selection, &error) || !judging_begin(&contest.judging, &error))
        return command_usage_error(&syntax, "%s", error.message);

    contest.judging.request.is_paired = true;
    contest.judging.request.risk = RISK_OF_A_LOOK;
    /* On a busy machine, the passes' CPU time shows a slowdown long before the clock does. */
    if (contest.judging.fail_over && contest.judging.measures.count == 0 &&
        contest.judging.by != BY_FILE && !key_is_code(contest.judging.request.by))
        contest.judging.extra_measure = "cpu";
    request.commands = commands.words;
    request.alloc = alloc_mode < 0 ? NULL : alloc_modes[alloc_mode];
    choose_recording(&contest.judging, &request);
    const int status =
        turns_open(&contest.turns, &request, &error) ? hold(&contest) : command_fail(&error);
    turns_close(&contest.turns);
    judging_end(&contest.judging);
    /* A job that was cancelled must not look like one that passed. */
    return contest.turns.child.stop_signal ? child_mirror_ending(&contest.turns.child) : status;
}

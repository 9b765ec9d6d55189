/* gcc's -ftime-report. The phases divide a run; every other row counts the same time again. */
#include "analyzer/readers/reports/reader.h"

#include "analyzer/base/memory.h"

#include <string.h>

enum group {
    PHASES,
    TIMERS,
    OVERLAPPING_TIMERS,
    GROUPS,
};

struct report {
    struct text_input *input;
    bool is_open;
    bool has_cpu_columns;
    bool may_lack_memory;
    struct sink_track *tracks[GROUPS];
    struct sink_track *row_track; /* the latest row stays open there, for its details */
    struct profile_cost row_cost;
};

static const char title[] = "Time variable";
static const char title_before_8[] = "Execution times (seconds)";

static bool is_header(const char *line)
{
    return scan_word(&line, title_before_8) ||
           (scan_word(&line, title) && strstr(line, "wall") != NULL && strstr(line, "GGC") != NULL);
}

static const char *own_text(const char *line)
{
    const char *start = scan_find(line, title, 'T');
    start = start != NULL ? start : scan_find(line, title_before_8, 'E');
    return start != NULL && is_header(start) ? start : NULL;
}

/* Before version 8, each cell has a label. */
static bool scan_seconds(const char **at, const char *label, int64_t *time)
{
    if (!scan_decimal(at, NS_PER_SECOND, time))
        return false;
    if (scan_percentage(at))
        scan_word(at, label);
    return true;
}

/* Older versions write "1509 kB". */
static bool scan_memory(const char **at, int64_t *bytes)
{
    static const char *const units[] = {"", "k", "M", "G", NULL};
    return strstr(*at, " kB") != NULL ? scan_decimal(at, 1024, bytes) && scan_text(at, " kB")
                                      : scan_size(at, units, bytes);
}

static bool parse_cells(const char *at, const struct report *report, struct profile_cost *cost)
{
    *cost = profile_cost_unknown();
    if (report->has_cpu_columns) {
        int64_t system = 0;
        if (!scan_seconds(&at, "usr", &cost->of[PROFILE_USER]) ||
            !scan_seconds(&at, "sys", &system))
            return false;
        cost->of[PROFILE_CPU] = cost->of[PROFILE_USER] + system;
    }
    if (!scan_seconds(&at, "wall", &cost->of[PROFILE_TIME]))
        return false;
    if (*at == '\0')
        return report->may_lack_memory;
    if (!scan_memory(&at, &cost->of[PROFILE_ALLOC]))
        return false;
    if (scan_percentage(&at))
        scan_word(&at, "ggc");
    return *at == '\0';
}

static enum group group_of(const char *name)
{
    if (starts_with(name, "phase "))
        return PHASES;
    return *name == '|' || strcmp(name, "callgraph functions expansion") == 0 ||
                   strcmp(name, "callgraph ipa passes") == 0
               ? OVERLAPPING_TIMERS
               : TIMERS;
}

static struct sink_track *track_of(struct report *report, enum group group)
{
    static const char *const names[GROUPS] = {"phases", "timers", "overlapping timers"};
    /* A recording has counted the time already. */
    struct sink_track *recorded = report->input->context;
    struct sink_track *thread = recorded != NULL ? recorded : text_thread(report->input);
    if (group == PHASES && recorded == NULL)
        return thread;
    if (report->tracks[group] == NULL)
        report->tracks[group] = sink_side_track_begin(thread, names[group]);
    return report->tracks[group];
}

static void end_row(struct report *report)
{
    if (report->row_track != NULL)
        text_pass_end(report->row_track, &report->row_cost);
    report->row_track = NULL;
}

static void end_report(struct report *report)
{
    end_row(report);
    for (int group = PHASES; group < GROUPS; group++)
        if (report->tracks[group] != NULL)
            sink_track_end(report->tracks[group], SINK_UNKNOWN);
    text_run_end(report->input);
    *report = (struct report){.input = report->input};
}

static void end_cut_report(struct report *report)
{
    if (report->is_open)
        text_fault(report->input, TEXT_CUT_REPORT, "the report ends without its TOTAL row");
    end_report(report);
}

static void add_row(struct report *report, const char *name, const struct profile_cost *cost)
{
    if (strcmp(name, "TOTAL") == 0) {
        if (report->input->context == NULL)
            text_run_cost(report->input, cost);
        end_report(report);
    } else if (!scan_text(&name, "`- ")) {
        end_row(report);
        report->row_track = track_of(report, group_of(name));
        report->row_cost = *cost;
        text_pass_begin(report->input, report->row_track, name, NULL);
    } else if (report->row_track != NULL) {
        char *key = memory_format("details.%s", name);
        text_number_arg(report->input, report->row_track, key, cost->of[PROFILE_TIME]);
        free(key);
    }
}

static bool is_stray_row(const char *line, const char *colon)
{
    struct profile_cost cost;
    if (scan_find(line, "%)", '%') == NULL)
        return false;
    return strstr(line, " 0.00 (  0%)") != NULL || strstr(line, "%) usr") != NULL ||
           (colon != NULL && strstr(colon, "%)") != NULL &&
            (parse_cells(colon + 1, &(struct report){.has_cpu_columns = true}, &cost) ||
             parse_cells(colon + 1, &(struct report){0}, &cost)));
}

/* Another job's text, or a prefix of another shape, stands before the name. */
static bool is_name_spoiled(const char *name)
{
    return strstr(name + (*name != '\0'), "phase ") != NULL || strstr(name, "%)") != NULL ||
           strstr(name, " :") != NULL;
}

static void parse_line(struct report *report, char *line)
{
    char *colon = strrchr(line, ':');
    struct profile_cost cost;
    if (report->is_open && colon != NULL && parse_cells(colon + 1, report, &cost)) {
        *colon = '\0';
        trim_end(line);
        if (is_name_spoiled(after_blanks(line)))
            text_fault(report->input, TEXT_MIXED_REPORTS, "a row has other text before its name");
        add_row(report, after_blanks(line), &cost);
    } else if (report->is_open && strstr(line, "%)") != NULL) {
        text_fault(report->input, TEXT_BAD_ROW,
                   "expected the header's columns: seconds such as 0.12, then a size");
    } else if (is_stray_row(line, colon)) {
        text_fault(report->input, TEXT_BAD_ROW, "it is in no report; parallel jobs may be mixed");
    }
}

static void parse(struct text_input *input)
{
    struct report report = {.input = input};
    lines_follow_steps(input->lines);
    for (char *line; (line = lines_next(input->lines)) != NULL;) {
        if (is_header(line)) {
            if (report.is_open)
                text_fault(input, TEXT_MIXED_REPORTS, "a report starts inside another");
            end_cut_report(&report);
            report.is_open = true;
            report.may_lack_memory = strstr(line, title_before_8) != NULL;
            report.has_cpu_columns = report.may_lack_memory || strstr(line, "usr") != NULL;
        } else {
            parse_line(&report, line);
        }
    }
    end_cut_report(&report);
}

/* By the line that `record --passes` puts first. */
static bool identify(const char *path, struct profile_subject *subject)
{
    struct error error;
    struct lines *lines = lines_open(path, NULL, &error);
    if (lines == NULL)
        return false;
    const char *at = lines_next(lines);
    *subject = (struct profile_subject){.clock = PROFILE_CLOCK_MONOTONIC};
    const bool is_told = at != NULL && scan_word(&at, "Report of process") &&
                         scan_decimal(&at, 1, &subject->pid) && scan_word(&at, "at") &&
                         scan_decimal(&at, 1, &subject->time) && scan_word(&at, "ns");
    lines_close(lines, &error);
    return is_told;
}

static bool join_totals(const char *path, struct sink_track *thread, struct sink *sink,
                        struct error *error)
{
    struct text_input input = {.sink = sink, .context = thread};
    return text_read(&input, path, parse, NULL, error);
}

TEXT_FORMAT(gcc, "gcc", "wall", is_header, parse, .own_text = own_text, .identify = identify,
            .join_totals = join_totals);

/* clang's -ftime-report. One group covers a whole run; the others count parts of it again. */
#include "analyzer/readers/reports/reader.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"

#include <string.h>

/* In the order of printing. A group leaves out those that are zero. */
static const struct column {
    const char *title;
    bool is_time;
    enum profile_column cost; /* PROFILE_COLUMNS for none */
} columns[] = {
    {"-User Time-", true, PROFILE_USER},  {"-System Time-", true, PROFILE_COLUMNS},
    {"-User+System-", true, PROFILE_CPU}, {"-Wall Time-", true, PROFILE_TIME},
    {"-Mem-", false, PROFILE_COLUMNS},    {"-Instr-", false, PROFILE_COLUMNS},
};

enum {
    ROUNDING_NS = 100000
};

static const char rule[] = "===---";

struct group {
    struct text_input *input;
    char *title;
    char *next_title; /* the line since the latest rule that is most like a title, or NULL */
    size_t next_title_indent;
    enum {
        NO_TITLE_YET,
        FRESH_TITLE,
        USED_TITLE
    } title_state;
    int64_t rows_dur;
    int64_t rows;
    bool has[COUNT_OF(columns)];
    struct sink_track *track; /* NULL outside a group's rows */
};

static bool is_header(const char *line)
{
    return scan_word(&line, "--") && strstr(line, "-Wall Time-") != NULL &&
           strstr(line, "--- Name ---") != NULL;
}

static const char *own_text(const char *line)
{
    const char *start = scan_find(line, "---", '-');
    if (start == NULL)
        return NULL;
    if (start - line >= 3 && starts_with(start - 3, rule))
        return start - 3;
    /* A group with no user time starts with a title that has two dashes. */
    const char *system = strstr(line, "--System Time");
    start = system != NULL && system < start ? system : start;
    return is_header(start) ? start : NULL;
}

/* A title is centred between two rules, and other jobs' lines may fall beside it. */
static void consider_title(struct group *group, const char *line)
{
    const size_t indent = (size_t)(after_blanks(line) - line);
    if (*line == '\0' || starts_with(line + indent, "Total Execution Time") ||
        (group->next_title != NULL && indent <= group->next_title_indent))
        return;
    scan_word(&line, "...");
    line = after_blanks(line);
    const char *dots = strstr(line, " ...");
    free(group->next_title);
    group->next_title = memory_copy_text(line, dots != NULL ? (size_t)(dots - line) : strlen(line));
    group->next_title_indent = indent;
}

static void pass_rule(struct group *group)
{
    if (group->track != NULL)
        text_fault(group->input, TEXT_MIXED_REPORTS, "a group starts inside another");
    if (group->next_title == NULL)
        return;
    free(group->title);
    group->title = group->next_title;
    group->next_title = NULL;
    group->title_state = FRESH_TITLE;
}

static void end_group(struct group *group)
{
    if (group->track == group->input->thread)
        text_run_end(group->input);
    else
        sink_track_end(group->track, SINK_UNKNOWN);
    group->track = NULL;
}

static void end_cut_group(struct group *group)
{
    if (group->track == NULL)
        return;
    text_fault(group->input, TEXT_CUT_REPORT, "a group ends without its Total row");
    end_group(group);
}

static void begin_group(struct group *group, const char *header)
{
    end_cut_group(group);
    if (group->title_state == USED_TITLE)
        text_fault(group->input, TEXT_MIXED_REPORTS, "a group has no title of its own");
    if (group->title_state == FRESH_TITLE)
        group->title_state = USED_TITLE;
    free(group->next_title);
    group->next_title = NULL;
    group->rows_dur = group->rows = 0;
    for (size_t index = 0; index < COUNT_OF(columns); index++)
        group->has[index] = strstr(header, columns[index].title) != NULL;
    const bool is_whole_run = strcmp(group->title, "Clang front-end time report") == 0 ||
                              strcmp(group->title, "Clang time report") == 0;
    struct sink_track *thread = text_thread(group->input);
    group->track = is_whole_run ? thread : sink_side_track_begin(thread, group->title);
}

/* Dashes stand in a column whose total is zero. */
static bool scan_cell(const char **at, const struct column *column, int64_t *value)
{
    if (column->is_time)
        return scan_word(at, "-----") ||
               (scan_decimal(at, NS_PER_SECOND, value) && scan_percentage(at));
    scan_word(at, "-");
    return scan_integer(at, value);
}

/* The name, or NULL. */
static const char *parse_row(const struct group *group, const char *at, struct profile_cost *cost)
{
    *cost = profile_cost_unknown();
    for (size_t index = 0; index < COUNT_OF(columns); index++) {
        int64_t value = 0;
        if (!group->has[index])
            continue;
        if (!scan_cell(&at, &columns[index], &value))
            return NULL;
        if (columns[index].cost != PROFILE_COLUMNS)
            cost->of[columns[index].cost] = value;
    }
    at = after_blanks(at);
    return *at != '\0' ? at : NULL;
}

static bool looks_like_row(const char *line)
{
    int64_t ignored = 0;
    return scan_decimal(&line, 1, &ignored) && scan_percentage(&line);
}

static void add_total(struct group *group, const struct profile_cost *cost)
{
    /* People cut the small rows from a report, so less than the total is no sign. */
    if (group->rows_dur - cost->of[PROFILE_TIME] > (group->rows + 1) * ROUNDING_NS)
        text_fault(group->input, TEXT_MIXED_REPORTS, "a group's rows come to more than its Total");
    if (group->track == group->input->thread)
        text_run_cost(group->input, cost);
    end_group(group);
}

static void add_row(struct group *group, const char *line)
{
    struct profile_cost cost;
    const char *name = parse_row(group, line, &cost);
    if (name == NULL || scan_find(name, "%)", '%') != NULL) {
        if (strstr(line, "%)") != NULL)
            text_fault(group->input, TEXT_BAD_ROW,
                       "expected the header's columns, such as 0.0012 ( 3.4%), then a name");
    } else if (strcmp(name, "Total") != 0) {
        if (group->track != group->input->thread && group->title_state != NO_TITLE_YET &&
            strcmp(name, "Clang front-end timer") == 0)
            text_fault(group->input, TEXT_MIXED_REPORTS, "a row is under another group's title");
        saturating_add(&group->rows_dur, cost.of[PROFILE_TIME]);
        group->rows++;
        text_pass_begin(group->input, group->track, name, NULL);
        text_pass_end(group->track, &cost);
    } else {
        add_total(group, &cost);
    }
}

static void parse(struct text_input *input)
{
    struct group group = {.input = input, .title = memory_format("timers")};
    lines_follow_steps(input->lines);
    for (const char *line; (line = lines_next(input->lines)) != NULL;) {
        if (starts_with(after_blanks(line), rule))
            pass_rule(&group);
        else if (is_header(line))
            begin_group(&group, line);
        else if (group.track != NULL)
            add_row(&group, line);
        else if (looks_like_row(line))
            text_fault(input, TEXT_BAD_ROW, "it is in no group; parallel jobs may be mixed");
        else
            consider_title(&group, line);
    }
    end_cut_group(&group);
    free(group.title);
    free(group.next_title);
}

TEXT_FORMAT(clang, "clang", "wall", is_header, parse, .own_text = own_text);

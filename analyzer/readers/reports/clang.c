/* clang's -ftime-report. One group covers a whole run; the others count parts of it again. */
#include "analyzer/readers/reports/reader.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"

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

struct group {
    struct text_input *input;
    char *title;
    bool has[COUNT_OF(columns)];
    struct sink_track *track; /* NULL outside a group's rows */
};

static bool is_header(const char *line)
{
    return scan_word(&line, "--") && strstr(line, "-Wall Time-") != NULL &&
           strstr(line, "--- Name ---") != NULL;
}

static void set_title(struct group *group, const char *line)
{
    scan_word(&line, "...");
    line = after_blanks(line);
    const char *dots = strstr(line, " ...");
    free(group->title);
    group->title = memory_copy_text(line, dots != NULL ? (size_t)(dots - line) : strlen(line));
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

static void add_row(struct group *group, const char *line)
{
    struct profile_cost cost;
    const char *name = parse_row(group, line, &cost);
    if (name == NULL) {
        if (is_digit(*after_blanks(line)) && strstr(line, "%)") != NULL)
            text_fault(group->input, TEXT_BAD_ROW,
                       "expected the header's columns, such as 0.0012 ( 3.4%), then a name");
    } else if (strcmp(name, "Total") != 0) {
        text_pass_begin(group->input, group->track, name, NULL);
        text_pass_end(group->track, &cost);
    } else {
        if (group->track == group->input->thread)
            text_run_cost(group->input, &cost);
        end_group(group);
    }
}

static void parse(struct text_input *input)
{
    struct group group = {.input = input, .title = memory_format("timers")};
    bool expects_title = false;
    lines_follow_steps(input->lines);
    for (const char *line; (line = lines_next(input->lines)) != NULL;) {
        if (starts_with(after_blanks(line), "===---")) {
            expects_title = true;
        } else if (is_header(line)) {
            begin_group(&group, line);
            expects_title = false;
        } else if (expects_title && *line != '\0') {
            if (!starts_with(after_blanks(line), "Total Execution Time"))
                set_title(&group, line);
            expects_title = false;
        } else if (group.track != NULL) {
            add_row(&group, line);
        }
    }
    end_cut_group(&group);
    free(group.title);
}

TEXT_FORMAT(clang, "clang", "wall", is_header, parse);

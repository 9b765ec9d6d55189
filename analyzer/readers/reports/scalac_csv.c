/* The CSV of scalac's -Yprofile-destination. Each run names its own columns. */
#include "analyzer/base/memory.h"
#include "analyzer/readers/reports/fields.h"
#include "analyzer/readers/reports/reader.h"
#include "analyzer/readers/reports/scalac_run.h"

#include <string.h>

enum column {
    START,
    END,
    PHASE_ID,
    PHASE_NAME,
    PURPOSE,
    THREAD_ID,
    THREAD_NAME,
    RUN,
    IDLE,
    CPU,
    USER,
    ALLOCATED,
    HEAP,
    POOL,
    CAUSE,
    COLUMNS,
};

static const char *const titles[COLUMNS] = {
    "startNs",    "endNs",         "phaseId",  "phaseName", "purpose",
    "threadId",   "threadName",    "runNs",    "idleNs",    "cpuTimeNs",
    "userTimeNs", "allocatedByte", "heapSize", "name",      "cause",
};

struct header {
    size_t width;           /* 0 until it is read */
    size_t places[COLUMNS]; /* 0 for a column that it lacks */
};

struct table {
    struct text_input *input;
    char separator;
    field_list fields;
    struct header phases;
    struct header collections;
    const struct header *header; /* of the current row */
    bool is_sound;               /* the current row, so far */
    scalac_run run;
};

static const char phases_tag[] = "header(main/background)";

/* 0 unless the line is the header of phases. */
static char separator_of(const char *line)
{
    scan_word(&line, "\"");
    if (!scan_word(&line, phases_tag))
        return 0;
    scan_text(&line, "\"");
    return line[strspn(line, " ")];
}

static bool is_sign(const char *line)
{
    return separator_of(line) != 0 && strstr(line, "startNs") != NULL;
}

static void read_header(const field_list *fields, struct header *header)
{
    *header = (struct header){.width = fields->count};
    for (size_t place = 1; place < fields->count; place++)
        for (size_t column = 0; column < COLUMNS; column++)
            if (strcasecmp(fields->items[place], titles[column]) == 0)
                header->places[column] = place;
}

static const char *text_at(const struct table *table, enum column column)
{
    const size_t place = table->header->places[column];
    return place != 0 ? table->fields.items[place] : "";
}

/* -1 for a figure that is not given, which is also what the JVM says of one that it lacks. */
static int64_t number_at(struct table *table, enum column column)
{
    const char *text = text_at(table, column);
    const bool is_optional = column != START && column != END;
    int64_t value = -1;
    if (!table->is_sound || field_integer(text, &value) ||
        (is_optional && (*text == '\0' || strcmp(text, "-1") == 0)))
        return value;
    char *cause = memory_format("%s is '%.40s', not a whole number in plain digits; if a "
                                "spreadsheet changed it, use the file that scalac wrote",
                                titles[column], text);
    text_fault(table->input, TEXT_BAD_ROW, cause);
    free(cause);
    table->is_sound = false;
    return -1;
}

static void read_work(struct table *table, struct scalac_row *row)
{
    const char *purpose = text_at(table, PURPOSE);
    row->name = text_name(table->input, text_at(table, PHASE_NAME));
    row->cause = text_name(table->input, *purpose != '\0' ? purpose : "background");
    row->phase_id = number_at(table, PHASE_ID);
    const int64_t tid = number_at(table, THREAD_ID);
    row->tid = tid >= 0 ? tid : SINK_UNKNOWN;
    row->cost.of[PROFILE_TIME] = number_at(table, RUN);
    row->cost.of[PROFILE_IDLE] = number_at(table, IDLE);
    row->cost.of[PROFILE_CPU] = number_at(table, CPU);
    row->cost.of[PROFILE_USER] = number_at(table, USER);
    row->cost.of[PROFILE_ALLOC] = number_at(table, ALLOCATED);
    row->cost.of[PROFILE_RETAINED] = number_at(table, HEAP);
    row->thread_name = memory_format("%s", text_at(table, THREAD_NAME));
}

static void add_row(struct table *table, enum scalac_kind kind)
{
    table->header = kind == SCALAC_COLLECTION ? &table->collections : &table->phases;
    if (table->fields.count != table->header->width) {
        text_fault(table->input, TEXT_BAD_ROW,
                   table->header->width == 0 ? "no header comes before it"
                                             : "it has more or fewer fields than its header");
        return;
    }
    if (table->header->places[kind == SCALAC_COLLECTION ? POOL : PHASE_NAME] == 0) {
        text_fault(table->input, TEXT_BAD_ROW, "its header has no column for its name");
        return;
    }
    table->is_sound = true;
    struct scalac_row row = {.kind = kind, .cost = profile_cost_unknown()};
    row.start = number_at(table, START);
    row.end = number_at(table, END);
    if (kind == SCALAC_COLLECTION) {
        row.name = text_name(table->input, text_at(table, POOL));
        row.cause = text_name(table->input, text_at(table, CAUSE));
    } else {
        read_work(table, &row);
    }
    if (table->is_sound && row.end >= row.start) {
        ARRAY_PUSH(&table->run, row);
        return;
    }
    if (table->is_sound)
        text_fault(table->input, TEXT_BAD_ROW, "it ends before it starts");
    free(row.thread_name);
}

/* Versions write `main`, `MAIN` or `EventType(main)`. */
static bool is_tag(const char *field, const char *tag)
{
    const char *end = scan_text(&field, "EventType(") ? ")" : "";
    return strncasecmp(field, tag, strlen(tag)) == 0 && strcmp(field + strlen(tag), end) == 0;
}

static const char *own_text(const char *line)
{
    const char *start = scan_find(line, phases_tag, 'k');
    if (start != NULL)
        return start > line && start[-1] == '"' ? start - 1 : start;
    start = scan_find(line, "info, ", ',');
    return start != NULL && strstr(start, ", version, ") != NULL ? start : NULL;
}

static void parse_line(struct table *table, char *line)
{
    if (is_sign(line))
        table->separator = separator_of(line);
    fields_split(line, table->separator, &table->fields);
    if (table->fields.count < 2)
        return;
    const char *tag = table->fields.items[0];
    if (is_tag(tag, "info"))
        scalac_run_feed(&table->run, table->input->sink);
    else if (is_tag(tag, phases_tag))
        read_header(&table->fields, &table->phases);
    else if (is_tag(tag, "header(GC)"))
        read_header(&table->fields, &table->collections);
    else if (is_tag(tag, "main"))
        add_row(table, SCALAC_PHASE);
    else if (is_tag(tag, "background"))
        add_row(table, SCALAC_BACKGROUND);
    else if (is_tag(tag, "GC"))
        add_row(table, SCALAC_COLLECTION);
    else if (table->fields.count == table->phases.width ||
             table->fields.count == table->collections.width)
        text_fault(table->input, TEXT_BAD_ROW, "its first field is not main, background or GC");
}

static void parse(struct text_input *input)
{
    struct table table = {.input = input, .separator = ','};
    for (char *line; (line = lines_next(input->lines)) != NULL;)
        parse_line(&table, line);
    scalac_run_feed(&table.run, input->sink);
    ARRAY_FREE(&table.run);
    ARRAY_FREE(&table.fields);
}

TEXT_FORMAT(scalac_csv, "scalac", "wall", is_sign, parse, .own_text = own_text,
            .first_column = phases_tag);

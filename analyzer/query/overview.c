#include "analyzer/query/overview.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/crash.h"
#include "analyzer/query/ending.h"
#include "analyzer/query/rows.h"

#include <string.h>

struct section {
    overview *lines;
    const char *title;
    uint32_t heading;
    uint32_t group; /* the line that rows of `group_id` go under */
    int64_t group_id;
};

/* Takes over the text, and returns the line's number. */
static uint32_t add_line(struct section *section, uint32_t parent, char *text)
{
    ARRAY_PUSH(section->lines, (struct overview_line){.parent = parent});
    ARRAY_LAST(section->lines)->text = text;
    return (uint32_t)section->lines->count;
}

/* A section without lines has no heading either. */
static uint32_t add_to_section(struct section *section, char *text)
{
    if (section->heading == 0)
        section->heading = add_line(section, 0, memory_format("%s", section->title));
    return add_line(section, section->heading, text);
}

static const char *text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text != NULL ? text : "";
}

static void take_warning(void *context, sqlite3_stmt *row)
{
    struct section *section = context;
    add_to_section(section, row_text(row, 0));
    ARRAY_LAST(section->lines)->warns = true;
}

static void add_crash_frames(struct section *section, uint32_t parent, const struct crash *crash)
{
    for (size_t i = 0; i < crash->frames.count;) {
        size_t period = 0;
        const size_t repeats = crash_repeats(crash, i, &period);
        const struct wait_frame *frame = &crash->frames.items[i];
        add_line(section, parent,
                 repeats > 0
                     ? memory_format("(%zu more frames repeat the last %zu)", repeats, period)
                     : memory_format("%s  %s", frame->function, frame->place ? frame->place : ""));
        i += repeats > 0 ? repeats : 1;
    }
}

static void take_crash(void *context, sqlite3_stmt *row)
{
    struct section *section = context;
    struct crash crash;
    struct error error;
    const bool loaded = crash_load(sqlite3_db_handle(row), row_number(row, 0), &crash, &error);
    const uint32_t line = add_to_section(
        section, memory_format("%s: %s", text_at(row, 2),
                               loaded ? crash_describe(&crash.cause, row_number(row, 1)).text
                                      : error.message));
    ARRAY_LAST(section->lines)->warns = true;
    ARRAY_LAST(section->lines)->is_minor = line > section->heading + 1;
    add_crash_frames(section, line, &crash);
    crash_free(&crash);
}

static void take_open_span(void *context, sqlite3_stmt *row)
{
    struct section *section = context;
    if (section->group == 0 || section->group_id != row_number(row, 0))
        section->group = add_to_section(section, row_text(row, 1));
    section->group_id = row_number(row, 0);
    add_line(section, section->group,
             memory_format("%8s  %s%s", readable_duration(row_number(row, 2)).text, text_at(row, 3),
                           text_at(row, 4)));
    ARRAY_LAST(section->lines)->span_name = row_text(row, 3);
    ARRAY_LAST(section->lines)->span_id = row_number(row, 5);
}

#define PROCESS_TITLE \
    "coalesce(p.display_name, 'process') || coalesce(' (pid ' || p.pid || ')', '')"

enum process_column {
    TITLE,
    ENDING,
    CODE,
    DURATION,
    STARTED,
    RESIDENT,
    ALLOCATED,
    FIRST_TEXT,
};

static void take_process(void *context, sqlite3_stmt *row)
{
    struct section *section = context;
    const bool has_ending = sqlite3_column_type(row, ENDING) != SQLITE_NULL;
    const enum ending ending = ending_from_word(text_at(row, ENDING));
    const uint32_t process = add_to_section(
        section, memory_format("%s %s", text_at(row, TITLE),
                               has_ending ? ending_describe(ending, row_number(row, CODE)).text
                                          : basename(text_at(row, sqlite3_column_count(row) - 1))));
    ARRAY_LAST(section->lines)->warns = has_ending && ending_is_abrupt(ending);
    ARRAY_LAST(section->lines)->is_minor = process > section->heading + 1;

    for (int column = FIRST_TEXT; column < sqlite3_column_count(row); column++) {
        if (*text_at(row, column) != '\0')
            add_line(
                section, process,
                memory_format("%-14s %s", sqlite3_column_name(row, column), text_at(row, column)));
    }
    static struct readable (*const readers[])(int64_t) = {[DURATION] = readable_duration,
                                                          [STARTED] = readable_date,
                                                          [RESIDENT] = readable_size,
                                                          [ALLOCATED] = readable_size};
    for (int column = DURATION; column < FIRST_TEXT; column++) {
        if (row_number(row, column) != QUERY_UNKNOWN)
            add_line(section, process,
                     memory_format("%-14s %s", sqlite3_column_name(row, column),
                                   readers[column](row_number(row, column)).text));
    }
}

static void take_input(void *context, sqlite3_stmt *row)
{
    add_to_section(
        context, memory_format("%8s  %s", readable_size(row_number(row, 0)).text, text_at(row, 1)));
}

/* clang-format off */
static const struct {
    const char *title;
    void (*take)(void *context, sqlite3_stmt *row);
    const char *sql;
} sections[] = {
    {"Crashes, innermost first", take_crash,
     "SELECT p.upid, p.pid, " PROCESS_TITLE " || coalesce(', thread ' || t.tid, '') FROM process p"
     " LEFT JOIN thread t ON utid = crash_utid WHERE crash_signal > 0 ORDER BY p.end_ts DESC"},
    {"Warnings", take_warning,
     "SELECT message || coalesce(' (' || path || ')', '') FROM diagnostic"
     " LEFT JOIN input ON id = input_id ORDER BY kind, input_id"},
    {"Open at the end, outermost first", take_open_span,
     "SELECT s.utid, coalesce('thread ' || t.tid, 'a track') || coalesce(' ' || t.name, '')"
     "  || ' of ' || " PROCESS_TITLE ", s.dur, s.name, coalesce('  ' || s.detail, ''), s.id"
     " FROM unfinished_span s LEFT JOIN thread t USING (utid) LEFT JOIN process p ON p.upid = s.upid"
     " WHERE s.kind <> 'thread' ORDER BY s.upid, s.utid, s.depth"},
    {"Processes", take_process,
     "SELECT " PROCESS_TITLE ", ending, coalesce(exit_status, signal),"
     " end_ts - start_ts AS 'recorded for', start_wall_time AS started,"
     " peak_resident AS 'peak resident', alloc_bytes AS allocated, cmdline AS command,"
     " (SELECT group_concat(key || '=' || value, ', ') FROM label l WHERE l.upid = p.upid) AS labels,"
     " host, threads, alloc_mode AS allocations, (SELECT path FROM input WHERE id = input_id) AS file"
     " FROM process p LEFT JOIN (SELECT upid, count(*) AS threads FROM thread GROUP BY 1) USING (upid)"
     " ORDER BY ending IS NOT 'died', upid"},
    {"Inputs", take_input,
     "SELECT bytes, path || '  (' || format || ', ' || clock || ' time)' FROM input ORDER BY id"},
};
/* clang-format on */

bool overview_load(sqlite3 *db, overview *lines, struct error *error)
{
    *lines = (overview){0};
    bool loaded = true;
    for (size_t i = 0; loaded && i < COUNT_OF(sections); i++) {
        struct section section = {.lines = lines, .title = sections[i].title};
        loaded = rows_each(db, sections[i].sql, sections[i].take, &section, error);
    }
    return loaded;
}

void overview_free(overview *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        free(lines->items[i].text);
        free(lines->items[i].span_name);
    }
    ARRAY_FREE(lines);
}

bool overview_is_small(sqlite3 *db)
{
    int64_t small = 0;
    struct error error;
    return rows_each(db,
                     "SELECT (SELECT total(bytes) FROM input) < 2e7"
                     " AND (SELECT total(calls) FROM main.summary) < 3e5",
                     row_take_number, &small, &error) &&
           small == 1;
}

bool overview_has_spans(sqlite3 *db)
{
    int64_t found = 0;
    struct error error;
    return rows_each(db, "SELECT 1 FROM _span LIMIT 1", row_take_number, &found, &error) &&
           found == 1;
}

/* What can be measured. Options, help, screens and queries all read the one table in measure.c. */
#ifndef ANALYZER_MODEL_MEASURE_H
#define ANALYZER_MODEL_MEASURE_H

#include "analyzer/base/text/units.h"

#include <stdbool.h>
#include <stddef.h>

/* What a row stands for. */
enum row_key {
    BY_NAME,
    BY_DETAIL, /* a name and a detail */
    BY_PATH,
    BY_FUNCTION,
    BY_LINE,
    BY_STACK,
    BY_FILE, /* of a build */
    ROW_KEYS,
};

/* As --by spells them; ends with NULL. */
extern const char *const row_key_names[ROW_KEYS + 1];

static inline const char *row_key_heading(enum row_key key)
{
    return key == BY_DETAIL ? "name and detail" : row_key_names[key];
}

static inline bool key_is_code(enum row_key key)
{
    return key >= BY_FUNCTION && key <= BY_STACK;
}

/* A measure's place in the table, and in an array of figures. Only those that code asks for by
 * name need to be here. */
enum figure {
    FIGURE_CALLS,
    FIGURE_TOTAL_DUR,
    FIGURE_SELF_DUR,
    FIGURE_MIN_DUR,
    FIGURE_MAX_DUR,
    FIGURE_ALLOC_BYTES,
    FIGURE_ALLOC_COUNT,
    FIGURE_SELF_ALLOC_BYTES,
    FIGURE_SELF_ALLOC_COUNT,
    FIGURE_COUNT, /* of the roll-ups' columns */
    /* The table has no rows here: a span's cost has room for any one other measure. */
    FIGURE_OTHER = FIGURE_COUNT,
    FIGURE_SELF_OTHER,
    FIGURE_P50_DUR,
    FIGURE_P95_DUR,
    FIGURE_P99_DUR,
    FIGURE_P999_DUR,
    FIGURE_P9999_DUR,
    FIGURE_SLOTS, /* of a span's cost */
    FIGURE_PEAK_BYTES = FIGURE_SLOTS,
    FIGURE_LEAKED_BYTES,
    FIGURE_LEAKED_COUNT,
    FIGURE_SHORT_LIVED,
    FIGURE_LIVE_BYTES,
    FIGURE_GROWTH_BYTES,
    MOST_MEASURES = 44,
};

static inline bool figure_is_other(enum figure figure)
{
    return figure == FIGURE_OTHER || figure == FIGURE_SELF_OTHER;
}

/* What two rows make together. */
enum combining {
    COMBINE_SUM,
    COMBINE_MAX,
    COMBINE_MIN,
};

/* Where spans have a measure, beside its weights and its process. */
enum origin {
    FROM_NOWHERE,
    FROM_ROLL_UPS,  /* `column` of summary, detail_summary and call_tree */
    FROM_HISTOGRAM, /* `column` of summary */
    FROM_PASSES,    /* `source` of pass, which includes children */
    FROM_TASKS,     /* `source` of task, charged to the pass that made it */
    FROM_COUNTERS,  /* the program's counter of this name */
    FROM_WEIGHTS,   /* the stacks' weights by path; only as found in an input */
};

/* The views of one kind of stack weight. */
struct weights {
    const char *views[ROW_KEYS]; /* by path and by stack, a row has only what it cost itself */
    const char *call_sites;      /* a view by call instruction; NULL if the stacks must tell */
    const char *usual_rows;      /* a condition on those views: the rows that add up */
    bool has_heaps;              /* rows have `heap` and `estimated`, and code has `own_` columns */
    const char *recorded_by;     /* the options of `record` that give them stacks; may be NULL */
    const char *columns[8];      /* of a table of code, the most telling first; ends with NULL */
    const char *subject;         /* what a stack of them is: "No allocation has a stack" */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that a row reads best */
struct measure {
    const char *name;   /* on the command line and above a column; a counter's is any bytes */
    const char *column; /* in CSV and JSON, the roll-ups, and the views by function and line */
    enum figure_unit unit;
    const char *meaning;
    const char *older;   /* another spelling, on the keys where no measure has that name */
    const char *title;   /* in the TUI's bar, if not the name */
    const char *self_of; /* the measure that this is without children or callees */
    const char *pprof;   /* its sample type, if a pprof profile has it unasked */
    enum combining combining;
    bool has_no_children; /* the roll-ups never add a child's to it, though it is no self form */
    bool is_signed;       /* a change: a share is of the sum of those that rose */
    bool is_reserved;     /* `diff` means this one even if a counter has the name */

    /* Spans take it from the first of these that the input has. */
    bool is_cpu_clock; /* the spans' times, if the input says that they are CPU times */
    enum origin origin;
    const char *source;
    const struct weights *weights; /* code takes it only from here */
    const char *weight;            /* their column by path and by stack */

    const char *of_process; /* an expression on `process`, for a row with the process's name */
    const char *of_file;    /* a column of `build_unit` */
    const char *outside;    /* a column of `process`: the part outside any span */
};

/* Index it by enum figure; go through it with measure_next(). */
extern const struct measure measures[];

/* The first for NULL, and NULL after the last. */
const struct measure *measure_next(const struct measure *measure);

#define EACH_MEASURE(each) \
    for (const struct measure *(each) = measure_next(NULL); (each); (each) = measure_next(each))

/* For a row of the table, and so not for a counter. */
static inline enum figure measure_figure(const struct measure *measure)
{
    return (enum figure)(measure - measures);
}

/* Written before a counter's name where a measure has it too. */
#define COUNTER_PREFIX "counter:"

/* One of the program's own counters. It keeps the pointer. */
struct measure measure_of_counter(const char *name, bool is_peak);

bool measure_has_key(const struct measure *measure, enum row_key key);

/* By its name or its older spelling. NULL if none that has the key is called so. */
const struct measure *measure_find(const char *word, enum row_key key);

/* Its forms with and without children. Each is the measure itself if it has no other. */
const struct measure *measure_total(const struct measure *measure);
const struct measure *measure_self(const struct measure *measure);

static inline bool measure_includes_callees(const struct measure *measure)
{
    return measure_self(measure) != measure;
}

/* Whether it is time blocked, in either form. */
bool measure_is_wait(const struct measure *measure);

/* Whether it also counts blocks that were allocated before the window. */
static inline bool figure_counts_older_blocks(enum figure figure)
{
    return figure == FIGURE_LIVE_BYTES || figure == FIGURE_GROWTH_BYTES;
}

static inline bool measure_is_rolled_up(const struct measure *measure)
{
    return measure->origin == FROM_ROLL_UPS || measure->origin == FROM_HISTOGRAM;
}

static inline const char *measure_title(const struct measure *measure)
{
    return measure->title ? measure->title : measure->name;
}

/* Where a span's cost has it with children, and without. */
enum figure measure_total_slot(const struct measure *measure);
enum figure measure_self_slot(const struct measure *measure);

/* The one of those that its name means. What is charged to the innermost span and has no self
 * form, such as a counter, is a name's own but includes a path's children. */
enum figure measure_slot(const struct measure *measure, enum row_key key);

/* The next that has these weights, as measure_next(); self forms too only `with_self`. */
const struct measure *weights_next(const struct weights *weights, const struct measure *measure,
                                   bool with_self);

/* The first of them. */
static inline const struct measure *weights_lead(const struct weights *weights)
{
    return weights_next(weights, NULL, false);
}

/* What stands beside a measure of code where there is room for two. */
const struct measure *measure_companion(const struct measure *measure);

/* "a, b, c", for help and errors: those that have the key. */
struct measure_names {
    char text[512];
};
struct measure_names measure_names(enum row_key key, bool only_sums);

#endif

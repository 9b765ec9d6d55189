/* What changed between two sides, each of one or more runs. */
#ifndef ANALYZER_DIFF_DIFF_H
#define ANALYZER_DIFF_DIFF_H

#include "analyzer/base/intern.h"
#include "analyzer/diff/estimate.h"
#include "analyzer/diff/statistics.h"
#include "analyzer/query/cost.h"
#include "format/error.h"

#include <sqlite3.h>

/* One connection for each run; at least one. Only roll-ups are read, and by stack the stacks. */
struct diff_side {
    sqlite3 *const *runs;
    size_t count;
};

struct diff_request {
    enum row_key by;
    /* A measure's name or a counter's, which may come after COUNTER_PREFIX. */
    const char *measure;
    bool exact_names; /* keep stamps, hashes and checkouts' paths, and programs' names */
    bool is_paired;   /* the runs took turns, whatever their clocks say */
    double risk;      /* that an interval misses; 0 for ESTIMATE_RISK */
    const char
        *prefixes; /* directories to strip beside those found, with colons between; or NULL */
};

enum diff_presence {
    DIFF_IN_BOTH,
    DIFF_NEW,
    DIFF_GONE,
};

/* Links are indexes into `rows`; 0 means none. Except by path, every row is a child of row 0. */
struct diff_row {
    const char *name;   /* any bytes, without its unstable parts */
    const char *detail; /* a span's detail, or the heap of code unless that is malloc; else NULL */
    enum diff_presence presence;
    bool measured; /* false for a path without the measure; its figures are 0 */
    struct spread old;
    struct spread new; /* a run that lacks the row counts as 0 */
    int64_t change;    /* within pairs if there are any; else of the median */
    int64_t low, high; /* its confidence interval */
    struct estimate estimate;
    int64_t noise;   /* a change of up to this much, either way, may be chance */
    int64_t path_id; /* by path, its call_tree.id in the last new run; else QUERY_UNKNOWN */
    uint32_t depth;  /* 0 for the children of row 0 */
    uint32_t parent;
    uint32_t first_child; /* siblings come largest change first */
    uint32_t next_sibling;
};

struct diff {
    struct diff_row *rows; /* rows[0] is the whole, and has no name; parents come first */
    size_t count;
    uint32_t *order; /* the count - 1 other rows, largest change first, up or down */
    enum figure_unit unit;
    bool has_heaps; /* the rows are code, and each is of one heap */
    size_t old_runs;
    size_t new_runs;
    size_t pairs;                  /* 0 unless the runs took turns */
    double risk;                   /* that an interval misses */
    struct intern_table renamings; /* "A with B", for programs that are taken for one */
    struct intern_table prefixes;  /* the directories that were stripped */
    struct intern_table warnings;  /* why the sides may not be comparable; any bytes */
    struct intern_table texts;
};

/* Each side has a run. Fails if a side lacks the measure. Free the result either way. */
bool diff_load(struct diff_side old, struct diff_side new, const struct diff_request *request,
               struct diff *diff, struct error *error);
void diff_free(struct diff *diff);

/* Total time, or for code its own bytes; in another tool's profile, its own CPU time or samples.
 * NULL on an error. */
const char *diff_default_measure(sqlite3 *run, enum row_key by, struct error *error);

static inline int64_t diff_median_change(const struct diff_row *row)
{
    return figure_add(row->new.median, -row->old.median);
}

/* One run a side tells nothing of chance, unless the figure is from samples. */
static inline bool diff_has_interval(const struct diff *diff, const struct diff_row *row)
{
    return row->measured && (diff->old_runs + diff->new_runs > 2 || row->low < row->high);
}

static inline bool diff_is_noise(const struct diff_row *row)
{
    return row->change <= row->noise && row->change >= -row->noise;
}

#endif

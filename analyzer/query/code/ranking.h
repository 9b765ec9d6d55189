/* Functions, lines or stacks, ranked by the weights of their stacks. */
#ifndef ANALYZER_QUERY_CODE_RANKING_H
#define ANALYZER_QUERY_CODE_RANKING_H

#include "analyzer/base/array.h"
#include "analyzer/query/cost.h"
#include "format/error.h"

#include <sqlite3.h>

struct code_request {
    enum row_key by;            /* by stack, it needs a database that keeps stacks */
    const struct measure *sort; /* largest first; ties go by name. Rows have all of its weights */
    int64_t limit;              /* 0: every row */
    bool skip_standard;         /* charge the standard library's allocations to its callers */
    const char *heap;           /* NULL: every heap but that of mappings */
    bool keeps_callers;         /* those that cost nothing themselves, whatever the order */
    bool omits_recorder;        /* its time is then no part of the whole */
    bool needs_no_order;        /* for functions without a limit, if the caller sorts them */
    bool by_span;               /* for time by function: a row for each name of an innermost span */
};

struct code_location {
    char *function;
    char *file;   /* NULL if unknown */
    int64_t line; /* may be QUERY_UNKNOWN */
    bool inlined;
};

typedef ARRAY(struct code_location) code_locations;

/* "file:line" or "file"; NULL if unknown. The caller frees it. */
char *code_location_source(const struct code_location *location, bool whole_path);

struct code_entry {
    code_locations frames; /* never empty; a stack's are innermost first, from the one charged */
    char *heap;            /* NULL for weights that have none */
    char *span_name;       /* NULL unless by span, and outside any */
    char *reason;          /* sorted by waits, the call that blocked it longest; or NULL */
    bool has_other_reasons;
    bool estimated;
    int64_t figures[MOST_MEASURES]; /* by enum figure */
};

struct code_ranking {
    ARRAY(struct code_entry) rows;
    int64_t unlimited_count;
    bool has_callers;             /* some were left out, as they cost nothing themselves */
    int64_t whole[MOST_MEASURES]; /* what a share is a share of */
    int64_t risen;                /* that for growth: the sum of the rows above 0 */
};

/* Free it whatever the result. */
bool code_ranking_load(sqlite3 *db, const struct code_request *request,
                       struct code_ranking *ranking, struct error *error);
void code_ranking_free(struct code_ranking *ranking);

/* The heap's name, unless that is the default one or there is none. */
const char *code_entry_heap(const struct code_entry *entry);

/* How to speak of an input's allocations. */
struct allocation_facts {
    bool recorded;
    bool mapped;       /* there is a heap of mappings, which `recorded` leaves out */
    bool estimated;    /* some figures come from samples */
    bool died;         /* a process did, so what it held is no leak */
    bool unended;      /* one is running, or its trace is cut short */
    bool lacks_blocks; /* not all that were live are known, as after rotation without samples */
    bool was_paused;   /* or its mode was changed, which hid some blocks too */
    bool skips_time;   /* a heap without samples has a pause, or time between snapshots */
    bool has_older_samples; /* those from before a window, which have no span and no thread */
    bool has_unknown_edge;  /* the selected time starts between snapshots, or ends outside them */
};

bool allocation_facts_load(sqlite3 *db, struct allocation_facts *facts, struct error *error);

/* Why what is counted as leaked may be no leak: "a process died", for one. NULL if it is. */
const char *allocation_end_caveat(const struct allocation_facts *facts);

/* What to know before trusting `live`, or `growth` if it is signed; NULL if nothing. `by_place`
 * says that the rows are told apart or selected by span or thread. */
const char *allocation_live_caveat(const struct allocation_facts *facts,
                                   const struct measure *measure, bool by_place);

#endif

/* Functions, lines or stacks, ranked by what they allocated. */
#ifndef ANALYZER_QUERY_CODE_RANKING_H
#define ANALYZER_QUERY_CODE_RANKING_H

#include "analyzer/base/array.h"
#include "analyzer/query/cost.h"
#include "format/error.h"

#include <sqlite3.h>

enum code_key {
    CODE_BY_FUNCTION,
    CODE_BY_LINE,
    CODE_BY_STACK, /* needs a database that keeps stacks */
};

/* All but the last two are without callees. */
enum code_figure {
    CODE_SELF_BYTES,
    CODE_SELF_COUNT,
    CODE_PEAK_BYTES,
    CODE_LEAKED_BYTES,
    CODE_LEAKED_COUNT,
    CODE_SHORT_LIVED,
    CODE_BYTES,
    CODE_COUNT,
    CODE_FIGURES,
};

extern const struct figure_info code_figure_infos[CODE_FIGURES];

struct code_request {
    enum code_key by;
    enum code_figure sort; /* largest first; ties go by name */
    int64_t limit;         /* 0: every row */
    bool skip_standard;    /* charge the standard library's allocations to its callers */
    const char *heap;      /* NULL: every heap but that of mappings */
};

struct code_location {
    char *function;
    char *file;   /* NULL if unknown */
    int64_t line; /* may be QUERY_UNKNOWN */
    bool inlined;
};

typedef ARRAY(struct code_location) code_locations;

struct code_entry {
    code_locations frames; /* never empty; a stack's are innermost first, from the one charged */
    char *heap;
    bool estimated;
    int64_t figures[CODE_FIGURES];
};

struct code_ranking {
    ARRAY(struct code_entry) rows;
    int64_t unlimited_count;
    int64_t whole[CODE_FIGURES]; /* what a share is a share of */
};

/* Free it whatever the result. */
bool code_ranking_load(sqlite3 *db, const struct code_request *request,
                       struct code_ranking *ranking, struct error *error);
void code_ranking_free(struct code_ranking *ranking);

/* How to speak of an input's allocations. */
struct allocation_facts {
    bool recorded;
    bool mapped;    /* there is a heap of mappings, which `recorded` leaves out */
    bool estimated; /* some figures come from samples */
    bool died;      /* a process did, so what it held is no leak */
    bool unended;   /* one is running, or its trace is cut short */
};

bool allocation_facts_load(sqlite3 *db, struct allocation_facts *facts, struct error *error);

/* "leaked", "live at death" or "live at end". */
const char *allocation_end_word(const struct allocation_facts *facts);

#endif

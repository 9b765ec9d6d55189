/* Names or details, ranked by what they cost. */
#ifndef ANALYZER_QUERY_SPANS_RANKING_H
#define ANALYZER_QUERY_SPANS_RANKING_H

#include "analyzer/query/cost.h"
#include "format/error.h"

#include <sqlite3.h>
#include <stddef.h>

struct ranking_request {
    enum row_key by;  /* a name or a detail */
    enum figure sort; /* largest first; ties go by name */
    int64_t limit;    /* 0: every row */
    bool percentiles; /* under BY_NAME; they cost a look at each row's histogram */
};

struct ranking_row {
    char *name;   /* any bytes */
    char *detail; /* NULL under BY_NAME */
    struct cost cost;
};

struct ranking {
    struct ranking_row *rows;
    size_t count;
    int64_t unlimited_count; /* the rows there would be without the limit */
    struct cost whole;       /* of the outermost spans: what a share is a share of */
};

bool ranking_load(sqlite3 *db, const struct ranking_request *request, struct ranking *ranking,
                  struct error *error);
void ranking_free(struct ranking *ranking);

/* Sets only `whole`. */
bool ranking_load_whole(sqlite3 *db, struct ranking *ranking, struct error *error);

/* Keeps the first `limit` rows. */
void ranking_cut(struct ranking *ranking, size_t limit);

/* Reorders the loaded rows, largest first unless `ascending`; ties go by name. */
void ranking_sort(struct ranking *ranking, enum figure figure, bool ascending);

#endif

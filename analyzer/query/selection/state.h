/* What the steps of selection_apply() share. They first fill tables `_chosen_*` from the whole
 * recording, and only then shadow its tables. */
#ifndef ANALYZER_QUERY_SELECTION_STATE_H
#define ANALYZER_QUERY_SELECTION_STATE_H

#include "analyzer/db/layers.h"
#include "analyzer/db/store.h"
#include "analyzer/query/selection/apply.h"
#include "analyzer/query/selection/tree.h"

/* No window reaches further from 0, so that sums of a few times cannot overflow. */
#define NO_LIMIT (INT64_C(1) << 61)

struct selecting {
    struct sequence sql;
    struct store *store;
    const struct selection *selection;
    bool with_rows;
    struct error *mismatch; /* why nothing is selected */
    bool is_mismatch;
    struct error notes; /* what could not follow */

    bool has_window;
    bool drops_tracks;     /* of processes or threads */
    bool splits_processes; /* keeps a part of one's time or threads */
    bool narrows_paths;    /* --in or --focus */
    bool moves_paths;      /* or --hide matches a span */

    struct map name_matches;     /* by `_name.id`: enum match */
    struct map function_matches; /* by `_code_text.id`, likewise */
    unsigned matched_names, matched_functions;
    struct selected_tree tree;
};

static inline bool selecting_goes_on(const struct selecting *selecting)
{
    return selecting->sql.failure == NULL && !selecting->is_mismatch;
}

/* notes.c */
void selecting_note(struct selecting *selecting, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Ends it all. The first texts that `others` gives, if it is not NULL, follow the message. */
void selecting_mismatch(struct selecting *selecting, const char *others, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void notes_write(struct selecting *selecting, struct error *caveat);

/* shadow.c. `rows` follows FROM, where the whole table is `r`. Later it is `_whole<table>`. */
void shadow_table(struct selecting *selecting, const char *table, const char *rows);
void shadow_drop_helpers(struct sequence *sql);
#define NO_ROWS NULL

/* Statements that change a table after shadow_table(). */
#define UPDATE(table) "UPDATE " table IN_SELECTION " AS r SET "
#define INSERT(table) "INSERT INTO " table IN_SELECTION
#define SUM(expression) "CAST(total(" expression ") AS INT)"

/* The steps, in order. */
void window_choose(struct selecting *selecting);      /* window.c */
void scope_choose(struct selecting *selecting);       /* scope.c */
void names_match(struct selecting *selecting);        /* names.c */
void paths_choose(struct selecting *selecting);       /* names.c */
void allocations_pick(struct selecting *selecting);   /* allocations.c */
void spans_scan(struct selecting *selecting);         /* spans.c */
void stacks_select(struct selecting *selecting);      /* stacks.c */
void allocations_narrow(struct selecting *selecting); /* allocations.c, for stacks_select() */
void times_narrow(struct selecting *selecting);       /* times.c, likewise */
void tables_select(struct selecting *selecting);      /* tables.c */

#endif

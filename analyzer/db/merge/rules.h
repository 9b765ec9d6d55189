/* What a merge must know of each table: the ids in its columns, and how its rows combine. */
#ifndef ANALYZER_DB_MERGE_RULES_H
#define ANALYZER_DB_MERGE_RULES_H

#include <stdbool.h>
#include <stdint.h>

enum id_space {
    NO_ID,

    /* Each run has a range of these, above that of the run before. Databases store the numbers. */
    RUN_ID = 1,
    INPUT_ID = 2,
    PROCESS_ID = 3,
    THREAD_ID = 4,
    TRACK_ID = 5,
    SPAN_ID = 6,
    MARK_ID = 7,
    ARG_SET_ID = 8, /* counts downward from -1 */
    FLOW_ID = 9,
    GC_ID = 10,
    LEVEL_ID = 11,
    ALLOCATION_ID = 12,

    /* Runs share these: equal rows of a dictionary get one id. */
    NAME_ID,
    FIRST_SHARED_SPACE = NAME_ID,
    DETAIL_ID,
    PATH_ID,
    CODE_TEXT_ID,
    MODULE_ID,
    FRAME_ID,
    STACK_ID,
    ID_SPACES,

    /* Values that hold an id of one of the above. */
    SPAN_OR_MARK_ID,
    NAME_ID_IN_SHAPE,
};

/* sink_instant() counts from the one after. */
#define BEFORE_FIRST_MARK_ID ((INT64_C(1) << 40) - 1)

/* For each space with ranges, a query for its last id in the main database. */
extern const char *const last_id_queries[FIRST_SHARED_SPACE];

enum table_role {
    /* Rows are added as they are. The first column tells their run. */
    ROWS_OF_A_RUN,
    /* The first column is an id. Rows are added unless one with the same keys is there. */
    DICTIONARY,
    /* Rows are added to a twin, whose name has `_run` in front and whose first column is the run.
     * In the table itself they combine with the rows that have the same keys, if it has keys. */
    ROLL_UP,
    /* Follows from the others, and knows how many runs it is of. A merge leaves it alone. */
    DERIVED,
};

struct column_rule {
    const char *columns; /* separated by spaces */
    enum id_space space;
    bool is_key;
    /* A roll-up's value over all runs, with %s for the column; NULL: as is. It also gets rows that
     * it has combined before. */
    const char *combined;
};

enum {
    MAX_COLUMN_RULES = 12
};

struct table_rule {
    const char *name;
    enum table_role role;
    bool is_dictionary_too;                       /* of a roll-up; its rows then combine by id */
    struct column_rule columns[MAX_COLUMN_RULES]; /* up to one without names */
    const char *compared; /* the rows of a dictionary to compare, with %s for the schema */
    /* Rows of a roll-up that are equal in these columns depend on each other, and so are combined
     * anew together; NULL: the keys. A primary key, if there is one, must start with them. */
    const char *group;
    const char *afterward; /* a statement that completes those groups, in the table `combined` */
};

/* Up to one without a name. A dictionary comes before all that refer to it. */
extern const struct table_rule table_rules[];

/* NULL if there is none. */
const struct table_rule *table_rule_find(const char *table);
const struct column_rule *column_rule_find(const struct table_rule *table, const char *column);

bool is_among_words(const char *name, const char *words);

#endif

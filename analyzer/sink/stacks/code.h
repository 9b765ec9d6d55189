/* Charges allocations to the code that made them: functions, lines, call sites and stacks. Its
 * memory follows distinct frames and one input's stacks, or all distinct stacks if those are kept.
 */
#ifndef ANALYZER_SINK_STACKS_CODE_H
#define ANALYZER_SINK_STACKS_CODE_H

#include "analyzer/base/intern.h"
#include "analyzer/base/saturate.h"
#include "analyzer/sink/sink.h"

/* In the order of the tables' columns. */
enum tally_figure {
    TALLY_BYTES,
    TALLY_COUNT,
    TALLY_PEAK_BYTES,
    TALLY_END_BYTES,
    TALLY_END_COUNT,
    TALLY_IN_DOUBT, /* blocks that were live at the end, unless their release was missed */
    TALLY_SHORT_LIVED,
    TALLY_FIGURES,
};

struct tally {
    int64_t of[TALLY_FIGURES];
};

static inline bool tally_knows_leaks(const struct tally *tally)
{
    return tally->of[TALLY_IN_DOUBT] == 0 || tally->of[TALLY_END_COUNT] != 0;
}

static inline void tally_add(struct tally *sum, const struct tally *part)
{
    for (int figure = 0; figure < TALLY_FIGURES; figure++)
        saturating_add(&sum->of[figure], part->of[figure]);
}

/* Samples do not show a thread's next allocation. */
#define TALLY_CELLS(tally, estimated)                                             \
    cell_integer((tally).of[TALLY_BYTES]), cell_integer((tally).of[TALLY_COUNT]), \
        cell_integer((tally).of[TALLY_PEAK_BYTES]),                               \
        cell_if(tally_knows_leaks(&(tally)), (tally).of[TALLY_END_BYTES]),        \
        cell_if(tally_knows_leaks(&(tally)), (tally).of[TALLY_END_COUNT]),        \
        cell_if(!(estimated), (tally).of[TALLY_SHORT_LIVED])

/* `_code_alloc.kind`, as the views spell it. */
enum place_kind {
    PLACE_FUNCTION = 0,
    PLACE_LINE = 1,
    PLACE_CALL = 2,
};

/* What a row is about. Places, frames and stacks are numbered from 1. */
struct place {
    struct place_key {
        uint32_t kind;
        uint32_t function; /* a text; of a call, its frame */
        uint32_t file;     /* a text, or 0 */
        uint32_t line;
    } key;
    uint32_t function_place; /* of a line */
    uint32_t heap;           /* that `row` is for */
    uint32_t row;
    uint32_t open;       /* how often it is on the stack that is being walked */
    struct tally before; /* the walk's running total when it came on */
};

struct code_frame {
    uint32_t first_place; /* in `frame_places`: all that an allocation below it counts in */
    uint32_t place_count;
    uint32_t self_line; /* the innermost line outside the allocator; 0 if none is */
    uint32_t own_line;  /* and outside the standard library */
};

struct code_stack {
    uint32_t caller;
    uint32_t frame;
    uint32_t kept; /* its id in the database, once it has one */
};

struct code {
    struct store *store;
    bool keeps_stacks;
    struct intern_table texts;
    struct intern_table module_keys;
    struct intern_table frame_keys;
    struct intern_table place_keys;
    ARRAY(struct place) places;
    ARRAY(struct code_frame) frames;
    ARRAY(uint32_t) frame_places;
    ARRAY(struct code_stack) stacks; /* of the current input */
    struct map kept_stacks;          /* by caller and frame */
    ARRAY(struct code_row) rows;
    struct map rows_by_heap_and_place;
    ARRAY(struct walk_node) nodes; /* by stack; all zero between walks */
};

/* What one stack allocated in a heap. */
struct stack_share {
    uint32_t stack;
    uint32_t next; /* for code_charge() to use */
    struct tally tally;
};

/* The frame that stands for callers that are not known. */
uint32_t code_unknown_frame(struct code *code);

/* The id in `stack` of one of the input's stacks, which is written if it is new; 0 for 0. */
uint32_t code_keep_stack(struct code *code, uint32_t stack);

/* `heap` is a name. */
void code_charge(struct code *code, uint32_t heap, bool estimated, struct stack_share *shares,
                 size_t count);

/* Writes the rows of all that was charged. */
void code_write_rows(struct code *code);
void code_free(struct code *code);

#endif

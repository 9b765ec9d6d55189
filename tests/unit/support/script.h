/* A seeded, endless series of calls. A thread plays it to the writer, and a test plays it again
 * beside the reader: the expected events come from the seed, not from a trace. */
#ifndef TESTS_UNIT_SUPPORT_SCRIPT_H
#define TESTS_UNIT_SUPPORT_SCRIPT_H

#include "format/read/reader.h"

enum {
    SCRIPT_NAMES = 300,
    SCRIPT_MAX_DEPTH = 12
};

enum step_kind {
    STEP_BEGIN,
    STEP_END,
    STEP_MARK,
    STEP_ALLOC,
    STEP_FREE,
    STEP_RECORD, /* an argument, or an event of a request */
    STEP_ENTER_FIBER,
    STEP_LEAVE_FIBER,
};

struct step {
    enum step_kind kind;
    unsigned name;
    enum record_kind record; /* with `address` as its value */
    uint64_t address;
    uint64_t size;
    char detail[48]; /* empty: none */
};

struct script {
    uint64_t random;
    uint64_t steps;
    unsigned depth;
    bool is_in_fiber;
    unsigned open[SCRIPT_MAX_DEPTH];
};

/* Once, before any thread plays. */
void script_intern_names(void);

struct script script_start(uint64_t seed);
struct step script_next(struct script *script);
void script_play(struct script *script, uint64_t steps);

bool step_matches(const struct step *step, const struct trace_reader *reader,
                  const struct trace_event *event);

/* The number in a script's name, or -1 for any other name. */
int script_name_number(const struct trace_reader *reader, uint32_t name);

/* Names the calling thread after its seed, which seed_of_thread() reads back. */
void script_name_thread(uint64_t seed);
uint64_t seed_of_thread(const struct trace_reader *reader, const struct trace_event *start);

#endif

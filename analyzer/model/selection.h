/* The part of a recording that a command or the TUI is held to, as the user worded it.
 * query/selection/ applies it. */
#ifndef ANALYZER_MODEL_SELECTION_H
#define ANALYZER_MODEL_SELECTION_H

#include "analyzer/model/moment.h"
#include "format/error.h"

#include <regex.h>

enum selection_part {
    SELECT_SINCE,
    SELECT_UNTIL,
    SELECT_PROCESS,
    SELECT_THREAD,
    SELECT_IN,
    SELECT_FOCUS,
    SELECT_HIDE,
    SELECTION_PARTS,
};

/* The options' names. */
extern const char *const selection_part_names[SELECTION_PARTS];

/* Zeroed, it keeps everything. */
struct selection {
    const char *of[SELECTION_PARTS]; /* NULL if not given */
    /* A span that ended before the window keeps a row if it held memory in it. */
    bool keeps_holders;
};

/* Frees the texts of `owner`, and gives it copies. Assign an empty selection at the end. */
void selection_assign(struct selection *owner, struct selection selection);

bool selection_is_set(const struct selection *selection);

static inline bool selection_has_window(const struct selection *selection)
{
    return selection->of[SELECT_SINCE] != NULL || selection->of[SELECT_UNTIL] != NULL;
}

/* Whether it may keep a part of a process, whose allocations then need a row each. */
static inline bool selection_splits_processes(const struct selection *selection)
{
    return selection_has_window(selection) || selection->of[SELECT_THREAD] != NULL;
}

/* False if a part cannot be read. */
bool selection_check(const struct selection *selection, struct error *error);

/* The options that would give it, quoted for a shell; to be freed. */
char *selection_words(const struct selection *selection);

/* A process's or a thread's id, if that is what the text is; else -1. */
int64_t selection_id(const char *text);

/* Free it with regfree() if this succeeds. */
bool selection_compile(const struct selection *selection, enum selection_part part, regex_t *regex,
                       struct error *error);

/* The pattern that matches this text as it is; to be freed. */
char *selection_escaped(const char *name);

#endif

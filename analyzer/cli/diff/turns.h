/* Runs the two commands of `compare`, each time under `passtrace record`. */
#ifndef ANALYZER_CLI_DIFF_TURNS_H
#define ANALYZER_CLI_DIFF_TURNS_H

#include "analyzer/cli/diff/judging.h"
#include "analyzer/cli/record/child.h"

struct turns_request {
    char *const *commands; /* one for each side */
    const char *kept;      /* the directory to keep the runs in; or NULL */
    /* As record's options spell them. */
    const char *alloc;
    const char *cpu;
    const char *waits;
    bool passes;
};

struct turns {
    struct turns_request request;
    char *recorder;
    char *directory;
    int nothing;               /* /dev/null */
    int complaints;            /* the last run's standard error */
    struct rlimit descriptors; /* as we inherited it, for the commands */
    struct child child;
    int start_failure; /* an errno, if record itself could not be run */
};

enum turn {
    TURN_DONE,
    TURN_STOPPED, /* by a signal, which is now the child's ending */
    TURN_FAILED,  /* turns_explain_failure() says how */
};

/* Close them whatever the result. */
bool turns_open(struct turns *turns, const struct turns_request *request, struct error *error);
void turns_close(struct turns *turns);

/* Records run `number` of a side: 1, 2 and so on. Run 0 is a warm-up, and is not kept. */
enum turn turns_take(struct turns *turns, enum side side, size_t number);
void turns_explain_failure(const struct turns *turns, enum side side);

/* A run's directory, to be freed. */
char *turns_path(const struct turns *turns, enum side side, size_t number);

/* Removes both runs of that number. */
void turns_discard(const struct turns *turns, size_t number);

#endif

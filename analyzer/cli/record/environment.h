/* The environment that makes a command and its children record themselves. */
#ifndef ANALYZER_CLI_RECORD_ENVIRONMENT_H
#define ANALYZER_CLI_RECORD_ENVIRONMENT_H

#include "format/error.h"

struct record_environment {
    char *link; /* a temporary name for a preload library whose own path cannot be preloaded */
};

/* Changes this process's environment. Release it whatever the result. */
bool record_environment_set(struct record_environment *environment, const char *alloc_mode,
                            bool preloads, struct error *error);

/* Sends the next command's traces to `directory`, which is absolute. */
bool record_environment_aim(const char *directory, struct error *error);

/* While processes that inherited it are running, the link must stay. */
void record_environment_release(struct record_environment *environment, bool in_use);

bool record_environment_time(const char *cpu, const char *waits, struct error *error);
/* What is kept, as the options spell it. NULL leaves the variable as it is. */
struct record_keeping {
    const char *trigger;
    const char *max_size;
    const char *dir_max_size;
    const char *ring_size;
};

/* The error names the option. */
bool record_keeping_check(const struct record_keeping *keeping, struct error *error);
bool record_environment_keep(const struct record_keeping *keeping, struct error *error);

bool record_environment_passes(bool is_wanted, struct error *error);
bool record_environment_paused(bool is_wanted, struct error *error);

#endif

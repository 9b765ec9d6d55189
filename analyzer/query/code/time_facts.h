/* What an input knows of CPU time and waits, and who used the cores. */
#ifndef ANALYZER_QUERY_CODE_TIME_FACTS_H
#define ANALYZER_QUERY_CODE_TIME_FACTS_H

#include "analyzer/base/array.h"
#include "analyzer/model/measure.h"
#include "format/error.h"

#include <sqlite3.h>

/* Figures may be QUERY_UNKNOWN. */
struct time_facts {
    const struct measure *running; /* self-cpu, or self-samples without times; NULL for neither */
    bool has_waits;
    bool has_spans;  /* other than those that stand for threads' lives */
    int64_t cpu_dur; /* of the processes */
    int64_t runnable_dur;
    int64_t samples;
    const char *source;      /* what took a recording's, in words; else NULL */
    int64_t sampled_dur;     /* the CPU time that they stand for */
    int64_t recorder_dur;    /* the part of that in the recorder */
    int64_t cut_samples;     /* whose stacks are missing, or lack their outermost callers */
    int64_t unnamed_samples; /* in generated code that no map names */
    int64_t lives_dur;       /* of the threads whose times the kernel told */
    int64_t unexplained_dur; /* at least this much of it was neither CPU, runnable nor a wait */
};

bool time_facts_load(sqlite3 *db, struct time_facts *facts, struct error *error);

static inline bool time_facts_any(const struct time_facts *facts)
{
    return facts->running != NULL || facts->has_waits;
}

/* The processes of one program, or its threads of one name. */
struct core_user {
    char *program;
    char *thread; /* NULL for processes */
    int64_t count;
    int64_t cpu_dur;
    int64_t runnable_dur; /* may be QUERY_UNKNOWN */
};

typedef ARRAY(struct core_user) core_users;

/* Most CPU time first. Free the list whatever the result. */
bool core_users_load(sqlite3 *db, bool by_thread, core_users *users, struct error *error);
void core_users_free(core_users *users);

/* The threads of one name that, outside any span of their own, hardly ran. */
struct idle_life {
    int64_t path_id;
    char *name;
    int64_t self_dur;
};

typedef ARRAY(struct idle_life) idle_lives;

/* Longest first; none if the program has no spans of its own. Free the list whatever the result. */
bool idle_lives_load(sqlite3 *db, idle_lives *lives, struct error *error);
void idle_lives_free(idle_lives *lives);

#endif

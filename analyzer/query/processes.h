/* The recorded processes, as the system sees them: the programs that replaced one another by
 * `exec` are one process here, though each is a row of the `process` view. Those in other
 * tools' profiles are left out. */
#ifndef ANALYZER_QUERY_PROCESSES_H
#define ANALYZER_QUERY_PROCESSES_H

#include "analyzer/base/array.h"
#include "analyzer/query/spans/call_tree.h"
#include "format/record.h"

#define NO_PARENT SIZE_MAX

struct process {
    int64_t upid; /* of its last program */
    int64_t pid;
    char *name;    /* of its last program */
    char *target;  /* the file that it worked on in a build; else NULL */
    char *cmdline; /* of its first program */
    size_t parent; /* an earlier index in the list, or NO_PARENT */
    int64_t start_ts;
    int64_t start_wall_time;
    int64_t dur;
    int64_t unknown_dur; /* the part of it that no figure covers */
    enum ending ending;
    int64_t exit_code; /* the status or the signal */
    int64_t crash_signal;
    int64_t peak_resident;
    int64_t alloc_bytes;
    int64_t alloc_count;
    int64_t outside_alloc_bytes;
    int64_t cpu_dur, runnable_dur, wait_dur; /* of all its threads */
    int64_t thread_count;
    int64_t open_span_count; /* without the spans that stand for threads */
};

typedef ARRAY(struct process) process_list;

/* In order of their start, within each boot of a machine. */
bool processes_load(sqlite3 *db, process_list *processes, struct error *error);
void processes_free(process_list *processes);

/* When it was last heard of, in nanoseconds since 1970; QUERY_UNKNOWN if not known. */
int64_t process_last_seen(const struct process *process);

/* Negative if `left` is to be told first: a crash, then a death before other endings, then the
 * newest. */
int process_compare_news(const struct process *left, const struct process *right);

bool processes_count(sqlite3 *db, int64_t *count, struct error *error);

/* The tree of processes, with siblings that ran the same program merged. `calls` counts processes,
 * the times are what is known of their lives, and allocations include descendants unless they are
 * `self`. */
void processes_tree(const process_list *processes, struct call_tree *tree);

/* The same. Returns each process's node, to be freed. */
uint32_t *processes_place(const process_list *processes, struct call_tree *tree);

#endif

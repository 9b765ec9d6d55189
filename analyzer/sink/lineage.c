#include "analyzer/sink/lineage.h"

#include "analyzer/base/memory.h"

#include <string.h>

struct relative {
    uint32_t machine;
    int64_t pid;
    int64_t start_ts;
    int64_t exit_ts; /* INT64_MAX unless it is known to have exited */
    int64_t parent_pid;
    uint32_t upid;
    bool executed;
};

static bool ended_as(const struct sink_process *process, const char *ending)
{
    return process->ending != NULL && strcmp(process->ending, ending) == 0;
}

void lineage_add(struct lineage *lineage, uint32_t upid, const struct sink_process *process)
{
    if (process->boot_id == NULL || process->pid < 0 || process->start_ts < 0)
        return;
    /* Containers share a boot but not their pids; the host's name tells them apart. */
    char *machine =
        memory_format("%s %s", process->boot_id, process->host != NULL ? process->host : "");
    const struct relative relative = {
        .machine = intern(&lineage->machines, machine, strlen(machine)),
        .pid = process->pid,
        .start_ts = process->start_ts,
        .exit_ts = ended_as(process, "exited") ? process->end_ts : INT64_MAX,
        .parent_pid = process->parent_pid,
        .upid = upid,
        .executed = ended_as(process, "executed"),
    };
    ARRAY_PUSH(&lineage->relatives, relative);
    free(machine);
    commands_add(&lineage->commands, upid, process);
}

static int compare_relatives(const void *left_pointer, const void *right_pointer)
{
    const struct relative *left = left_pointer;
    const struct relative *right = right_pointer;
    if (left->machine != right->machine)
        return left->machine < right->machine ? -1 : 1;
    if (left->pid != right->pid)
        return left->pid < right->pid ? -1 : 1;
    return (left->start_ts > right->start_ts) - (left->start_ts < right->start_ts);
}

/* The last to start under `pid` before `process` did. Strictly before, so links form no cycle. */
static const struct relative *last_before(const struct lineage *lineage,
                                          const struct relative *process, int64_t pid)
{
    const struct relative key = {
        .machine = process->machine, .pid = pid, .start_ts = process->start_ts};
    size_t low = 0;
    size_t high = lineage->relatives.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_relatives(&lineage->relatives.items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    const struct relative *found = &lineage->relatives.items[low - 1];
    return found->machine == key.machine && found->pid == pid ? found : NULL;
}

static uint32_t find_parent(const struct lineage *lineage, const struct relative *process)
{
    const struct relative *parent = last_before(lineage, process, process->parent_pid);
    return parent != NULL && parent->exit_ts >= process->start_ts ? parent->upid : 0;
}

void lineage_finish(struct lineage *lineage, struct store *store)
{
    struct relative *relatives = lineage->relatives.items;
    const size_t count = lineage->relatives.count;
    if (count > 0)
        qsort(relatives, count, sizeof *relatives, compare_relatives);
    uint32_t *parents = memory_zeroed(count, sizeof *parents);
    for (size_t index = 0; index < count; index++) {
        const struct relative *process = &relatives[index];
        const struct relative *previous = last_before(lineage, process, process->pid);
        const bool replaces = previous != NULL && previous->executed;
        parents[index] = replaces ? parents[previous - relatives] : 0;
        if (parents[index] == 0)
            parents[index] = find_parent(lineage, process);
        STORE_RUN(store, "UPDATE _process SET parent_upid = ?, previous_upid = ? WHERE upid = ?",
                  cell_id(parents[index]), cell_id(replaces ? previous->upid : 0),
                  cell_id(process->upid));
        commands_link(&lineage->commands, process->upid,
                      replaces ? previous->upid : parents[index]);
    }
    commands_finish(&lineage->commands, store);
    free(parents);
    ARRAY_FREE(&lineage->relatives);
    intern_free(&lineage->machines);
}

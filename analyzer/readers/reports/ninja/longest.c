/* The longest path through a graph, weighted by the jobs that ran. */
#include "analyzer/readers/reports/ninja/graph.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"

#include <string.h>

/* Of a statement. They count from 1; 0 stands for none, and has no time. */
struct visit {
    const struct chain_job *job; /* NULL if it did not run */
    int64_t longest;             /* the time of the longest chain that ends with it */
    size_t before;               /* on that chain */
    size_t next_input;
    bool is_begun;
};

static void begin_visit(const struct graph *graph, struct visit *visits, size_t statement)
{
    visits[statement].is_begun = true;
    visits[statement].next_input = statement > 1 ? graph->inputs_ends.items[statement - 2] : 0;
}

/* Depth first. A statement that is still open has no time yet, so a cycle adds nothing. */
static void measure_from(const struct graph *graph, struct visit *visits, size_t first)
{
    ARRAY(size_t) open = {0};
    begin_visit(graph, visits, first);
    ARRAY_PUSH(&open, first);
    while (open.count > 0) {
        const size_t statement = *ARRAY_LAST(&open);
        struct visit *visit = &visits[statement];
        if (visit->next_input == graph->inputs_ends.items[statement - 1]) {
            visit->longest = visits[visit->before].longest;
            if (visit->job != NULL)
                saturating_add(&visit->longest, visit->job->end - visit->job->start);
            open.count--;
            continue;
        }
        const size_t maker = map_get(&graph->makers, graph->inputs.items[visit->next_input]);
        if (maker != 0 && !visits[maker].is_begun) {
            begin_visit(graph, visits, maker);
            ARRAY_PUSH(&open, maker);
            continue;
        }
        if (visits[maker].longest > visits[visit->before].longest)
            visit->before = maker;
        visit->next_input++;
    }
    ARRAY_FREE(&open);
}

static bool place_jobs(const struct graph *graph, const chain_jobs *jobs, struct visit *visits,
                       struct error *error)
{
    for (size_t index = 0; index < jobs->count; index++) {
        const char *output = jobs->items[index].name;
        char *path = graph_normalize(memory_format("%s", output));
        const size_t maker =
            map_get(&graph->makers, intern_find(&graph->files, path, strlen(path)));
        free(path);
        if (maker == 0)
            return error_set(error, "build.ninja does not make %s", output);
        visits[maker].job = &jobs->items[index];
    }
    return true;
}

static bool keep_chain(const struct visit *visits, size_t last, chain_jobs *jobs,
                       struct error *error)
{
    chain_jobs backward = {0};
    for (size_t statement = last; statement != 0; statement = visits[statement].before) {
        const struct chain_job *job = visits[statement].job;
        if (job == NULL)
            continue;
        if (backward.count > 0 && job->end > ARRAY_LAST(&backward)->start) {
            error_set(error, "by build.ninja %s needs %s, but it began before that ended",
                      ARRAY_LAST(&backward)->name, job->name);
            ARRAY_FREE(&backward);
            return false;
        }
        ARRAY_PUSH(&backward, *job);
    }
    chain_take_backward(jobs, &backward);
    return true;
}

bool graph_keep_longest_chain(const struct graph *graph, chain_jobs *jobs, struct error *error)
{
    const size_t count = graph->inputs_ends.count;
    struct visit *visits = memory_zeroed(count + 1, sizeof *visits);
    bool fits = place_jobs(graph, jobs, visits, error);
    size_t last = 0;
    for (size_t statement = 1; fits && statement <= count; statement++) {
        if (visits[statement].job == NULL)
            continue;
        if (!visits[statement].is_begun)
            measure_from(graph, visits, statement);
        if (visits[statement].longest > visits[last].longest)
            last = statement;
    }
    fits = fits && keep_chain(visits, last, jobs, error);
    free(visits);
    return fits;
}

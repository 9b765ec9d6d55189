#include "tui/views/diff/runs.h"

#include <string.h>
#include <sys/resource.h>

#include "analyzer/frontend/inputs.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/selection/apply.h"
#include "tui/terminal/busy.h"

void diff_runs_close(struct diff_runs *runs)
{
    for (size_t i = 0; i < runs->opened.count; i++)
        sqlite3_close(runs->opened.items[i]);
    ARRAY_FREE(&runs->opened);
    free(runs->selected);
    runs->selected = NULL;
}

static bool go_on(void *context, uint64_t done, uint64_t total)
{
    (void)context, (void)done, (void)total;
    return busy_go_on();
}

static bool open_each(struct diff_runs *runs, struct operands inputs,
                      const struct selection *selection, struct error *error)
{
    const enum inputs_need need = inputs_need_for(selection, NEED_ROLL_UPS);
    const struct load_options options = inputs_load_options(need, go_on, NULL);
    struct runs listed;
    if (!runs_list(&listed, (const char *const *)inputs.words, (size_t)inputs.count, &options,
                   error))
        return false;
    /* Each connection holds a descriptor. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    bool complete = true;
    for (size_t i = 0; complete && i < listed.list.count; i++) {
        sqlite3 *db = runs_open(&listed, i, &options, error);
        complete = db != NULL;
        if (complete) {
            busy_watch(db);
            ARRAY_PUSH(&runs->opened, db);
            struct selection_outcome outcome;
            complete = !selection_is_set(selection) ||
                       selection_apply(db, selection, SELECT_TOTALS, &outcome, error);
        }
    }
    runs_free(&listed);
    runs->selected = selection_words(selection);
    if (!complete)
        diff_runs_close(runs);
    return complete;
}

bool diff_runs_open(struct diff_runs *runs, struct operands inputs, sqlite3 *const *db,
                    const struct selection *wanted, bool shows_another, struct diff_side *side,
                    struct error *error)
{
    int64_t count = 0;
    if (!rows_each(*db, "SELECT count(*) FROM run", row_take_number, &count, error))
        return false;
    runs->caveat = NULL;
    char *words = selection_words(wanted);
    if (runs->selected != NULL && strcmp(runs->selected, words) != 0)
        diff_runs_close(runs);
    free(words);
    if (runs->opened.count == 0 && (count > 1 || shows_another)) {
        if (!inputs_can_read_again(inputs))
            runs->caveat = shows_another
                               ? "one side is a pipe, so the two do not have the same selection"
                               : "the runs from a pipe are added up; import them to get medians";
        else if (!open_each(runs, inputs, wanted, error))
            return false;
    }
    *side = runs->opened.count > 0 ? (struct diff_side){runs->opened.items, runs->opened.count}
                                   : (struct diff_side){db, 1};
    return true;
}

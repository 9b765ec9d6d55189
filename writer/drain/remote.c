#include "writer/drain/remote.h"

#include "writer/core/common/clock.h"

#include <stdio.h>

static struct ring_control *control_of(const struct output *output)
{
    return &output->ring.front->control;
}

void remote_open(struct output *output)
{
    struct ring_control *control = control_of(output);
    if (!tuning_read(&control->tuning, atomic_load(&control->tuning.seal), &output->tuning))
        output->tuning = (struct tuning){0};
    output->tuning.of[TUNING_SERIAL] = 0;
    atomic_store(&control->ctl.version, CTL_VERSION);
}

bool remote_is_asked(struct output *output)
{
    struct ctl_box *box = &control_of(output)->ctl;
    /* Stray bytes must not shut it for good. Only then, since a store makes the page dirty. */
    if (atomic_load(&box->version) != CTL_VERSION)
        atomic_store(&box->version, CTL_VERSION);
    return atomic_load(&box->asked) != 0;
}

static void tune(struct output *output, const struct ctl_request *request,
                 struct ctl_answer *answer)
{
    struct tuning_board *board = &control_of(output)->tuning;
    int64_t *values = output->tuning.of;
    if (!tuning_allows(request->setting, request->value)) {
        answer->outcome = CTL_MALFORMED;
        return;
    }
    answer->detail = atomic_load(&board->bars[request->setting]);
    if (values[request->setting] == request->value) {
        answer->outcome = CTL_UNCHANGED;
        return;
    }
    if (answer->detail != BAR_NONE) {
        answer->outcome = CTL_BARRED;
        return;
    }
    values[request->setting] = request->value;
    values[TUNING_SERIAL]++;
    values[TUNING_TIME] = clock_ns(CLOCK_MONOTONIC);
    output_tuning(output);
    tuning_post(board, &output->tuning);
    if (job_is_in_host(output->ring.job))
        output->ring.job->retune();
}

static void refuse(struct ctl_answer *answer, const char *cause, int error)
{
    answer->outcome = CTL_REFUSED;
    answer->detail = error;
    snprintf(answer->text, sizeof answer->text, "%s", cause);
}

/* The name alone, if the path is too long. */
static void put_path(const struct drain_job *job, const char *name, struct ctl_answer *answer)
{
    char directory[PATH_MAX];
    if (path_pattern_directory(job->settings->file, job->host, directory) != 0 ||
        snprintf(answer->text, sizeof answer->text, "%s%s", directory, name) >= CTL_TEXT_SIZE)
        snprintf(answer->text, sizeof answer->text, "%s", name);
}

static void fetch(const struct triggers *triggers, int64_t turn, struct ctl_answer *answer)
{
    if (triggers->asked_ended < turn)
        answer->outcome = CTL_UNCHANGED;
    else if (triggers->asked_error == OVER_BUDGET)
        refuse(answer,
               "no snapshot: it would pass the budget; remove some, or set trigger=budget=SIZE", 0);
    else if (triggers->asked_error != 0)
        refuse(answer, "cannot save the snapshot", -triggers->asked_error);
    else
        put_path(triggers->output->ring.job, triggers->asked_file, answer);
}

static void obey(struct output *output, struct triggers *triggers,
                 const struct ctl_request *request, struct ctl_answer *answer)
{
    const bool was_paused = output->tuning.of[TUNING_PAUSED] != 0;
    const char *fault = NULL;
    switch (request->verb) {
    case CTL_SET_TRIGGERS:
        fault = triggers_set(triggers, request->text);
        if (fault != NULL)
            refuse(answer, fault, 0);
        break;
    case CTL_STATUS:
        snprintf(answer->text, sizeof answer->text, "%s", triggers->text);
        break;
    case CTL_TUNE:
        tune(output, request, answer);
        /* A pause hides the ends of the requests that were open. */
        if (was_paused && output->tuning.of[TUNING_PAUSED] == 0)
            triggers_watch_afresh(triggers);
        break;
    case CTL_SNAPSHOT:
        answer->turn = triggers_ask(triggers, "");
        break;
    case CTL_FETCH:
        fetch(triggers, request->value, answer);
        break;
    default:
        answer->outcome = CTL_MALFORMED;
    }
}

void remote_serve(struct output *output, struct triggers *triggers)
{
    struct ring_control *control = control_of(output);
    const uint64_t ticket = atomic_exchange(&control->ctl.asked, 0);
    if (ticket == 0)
        return;
    const struct ctl_request request = control->ctl.request;
    atomic_signal_fence(memory_order_seq_cst); /* the copy is what is checked, and what is used */
    struct ctl_answer answer = {.outcome = CTL_DONE};
    if (ctl_ticket(&request) == ticket && request.text[CTL_TEXT_SIZE - 1] == '\0')
        obey(output, triggers, &request, &answer);
    else
        answer.outcome = CTL_MALFORMED;
    answer.tuning = output->tuning;
    control->ctl.answer = answer;
    atomic_store(&control->ctl.answered, ticket);
    bell_ring(&control->progress);
}

#include "analyzer/collector/host.h"

#include "analyzer/collector/drains.h"
#include "writer/core/common/clock.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

struct host *host_open(const struct collector_setup *setup, const struct settings *settings,
                       struct path_owner owner, int *ring, uint64_t *size, int *error)
{
    struct host *host = calloc(1, sizeof *host);
    struct drain *drain = host != NULL ? drains_take() : NULL;
    *error = -ENOMEM;
    if (drain != NULL) {
        host->drain = drain;
        host->settings = *settings;
        host->is_command = owner.pid == setup->command;
        host->snapshot = -1;
        snprintf(host->program, sizeof host->program, "%s", owner.program);
        host->job = (struct drain_job){.settings = &host->settings,
                                       .host = {owner.pid, host->program},
                                       .directory = setup->directory};
        *error = drain_open(drain, &host->job);
    }
    if (*error != 0) {
        if (drain != NULL)
            drains_give_back(drain);
        free(host);
        return NULL;
    }
    *ring = drain_hand_over(drain, size);
    roster_add(host);
    return host;
}

static void tend(struct host *host)
{
    const bool is_settling = roster_is_settling();
    const int snapshot = atomic_exchange(&host->snapshot, -1);
    if (snapshot >= 0)
        drain_begin_snapshot(host->drain, snapshot);
    const int64_t idle = drain_work(host->drain);
    roster_write_notices(host);
    host->due = clock_ns(CLOCK_MONOTONIC) + idle;
    /* It was seen alive before this turn, and so perhaps before the command's end. */
    if (is_settling && host->knew_of_settling)
        roster_mark_settled(host);
    else if (is_settling)
        host->due = 0;
    host->knew_of_settling = is_settling;
}

/* Works out how a host ended that left no word of it. False if record has yet to tell. */
static bool find_ending(struct host *host, struct host_ending *ending)
{
    *ending = (struct host_ending){ENDING_DIED, -1, host->seen_alive};
    int status = 0;
    if (drain_noted_ending(host->drain) != ENDING_UNKNOWN)
        return true;
    if (probes_process_lives(drain_probes(host->drain)) || atomic_load(&host->has_executed)) {
        ending->how = ENDING_EXECUTED;
    } else if (host->is_command && !roster_is_settling()) {
        return false;
    } else if (host->is_command && roster_command_ending(&status, &ending->time)) {
        ending->how = WIFSIGNALED(status) ? ENDING_DIED : ENDING_EXITED;
        ending->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    }
    return true;
}

static void finish(struct host *host, struct host_ending ending)
{
    if (drain_ring_is_damaged(host->drain))
        roster_add_notice(notice_make(NOTICE_RING_DAMAGED, host->program, host->job.host.pid, 0));
    roster_write_notices(host);
    drain_finish(host->drain, ending);
    roster_remove(host);
    close_if_open(atomic_load(&host->snapshot));
    drain_close(host->drain);
    drains_give_back(host->drain);
    free(host);
    roster_forget();
}

bool host_take_turn(struct host *host)
{
    if (!atomic_load(&host->has_probes)) {
        drain_open_probes(host->drain);
        atomic_store(&host->has_probes, true);
    }
    host->rings_seen = bell_count(host_bell(host));
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!drain_is_asked_to_stop(host->drain) && drain_host_is_attached(host->drain)) {
        host->seen_alive = now;
        tend(host);
        return true;
    }
    struct host_ending ending;
    if (!find_ending(host, &ending)) {
        host->due = now + NS_PER_SECOND; /* record's news rings the bell */
        return true;
    }
    finish(host, ending);
    return false;
}

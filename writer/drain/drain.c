#include "writer/drain/drain.h"

#include "writer/core/common/clock.h"
#include "writer/drain/directory_budget.h"
#include "writer/drain/output.h"
#include "writer/drain/remote.h"
#include "writer/drain/renewal.h"
#include "writer/drain/triggers/triggers.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    SWEEP_NS = 500 * NS_PER_MS,      /* the longest that an event waits in its ring */
    FIRST_SWEEP_NS = 10 * NS_PER_MS, /* by when most processes have ended */
    THREADS_CHECKED_PER_SECOND = 32,
    SECONDS_BETWEEN_TRIMS = 30,
    LANES_ADDED_AT_ONCE = 64,
};

/* Of the job in hand. */
struct progress {
    const struct drain_job *job;
    bool uses_cycles;
    bool has_started;
    bool has_notices;
    int64_t start_time;
    int64_t next_sweep;
    int64_t sweep_interval;
    int64_t next_heartbeat;
    uint64_t anchors_at_sweep;
    uint32_t beats;
    uint32_t next_thread_to_check;
    struct host_status status;
};

struct drain {
    bool trusts_cycles;
    char boot_id[sizeof((struct ring_control){0}).boot_id];
    struct progress now;
    struct probes probes;
    struct triggers triggers;
    uint64_t heads[MAX_LANES];
    struct output output;
};

struct ring_front *drain_front(struct drain *drain)
{
    return drain->output.ring.front;
}

struct ring_control *drain_control(struct drain *drain)
{
    return &drain->output.ring.front->control;
}

static void add_anchor(struct drain *drain)
{
    output_add_anchor(&drain->output, clock_anchor_now(drain->now.uses_cycles));
}

static void add_regions(struct drain *drain, enum region_kind kind)
{
    struct ring_control *control = drain_control(drain);
    struct output *output = &drain->output;
    for (int added = 0; added < LANES_ADDED_AT_ONCE &&
                        atomic_load(&control->regions_asked[kind]) > output->ring.counts[kind];
         added++) {
        if ((kind == REGION_LANE ? output_add_lane(output) : ring_file_add(&output->ring, kind)) !=
            0) {
            atomic_store(&control->regions_asked[kind], 0);
            atomic_fetch_add(&control->refusals[kind], 1);
        }
    }
}

static void serve_regions(struct drain *drain)
{
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++)
        add_regions(drain, kind);
    bell_ring(&drain_control(drain)->progress);
}

static const int64_t *read_status(struct drain *drain)
{
    int32_t tid = 0;
    for (uint32_t i = output_lane_count(&drain->output); i > 0 && tid == 0; i--) {
        const struct lane_thread *thread = &drain->output.lanes[i - 1]->thread;
        tid = thread->has_exited ? 0 : thread->tid;
    }
    probes_read_status(&drain->probes, tid, &drain->now.status);
    probes_read_activity(&drain->probes, &drain->now.status);
    return drain->now.status.values;
}

static void read_core_times(struct drain *drain, uint32_t number)
{
    const struct lane_thread *thread = &drain->output.lanes[number]->thread;
    const struct ring_control *control = drain_control(drain);
    if (thread->serial == 0 || thread->has_exited || atomic_load(&control->first_tid) == 0)
        return;
    const struct core_usage usage =
        usage_while_recorded(control, thread->tid, probes_read_usage(&drain->probes, thread->tid));
    if (usage.cpu < 0)
        return;
    int64_t *times = drain->output.thread_times[number];
    times[CORE_CPU] = usage.cpu;
    times[CORE_RUNNABLE] = usage.runnable;
    times[CORE_SERIAL] = thread->serial;
}

/* False if none are wanted. */
static bool read_all_core_times(struct drain *drain)
{
    for (uint32_t i = 0; i < output_lane_count(&drain->output); i++)
        read_core_times(drain, i);
    return atomic_load(&drain_control(drain)->first_tid) != 0;
}

static void rotate_if_full(struct drain *drain)
{
    if (!trace_file_is_full(&drain->output.trace))
        return;
    /* After an exec, /proc is of another program. */
    output_rotate(&drain->output, drain_host_is_attached(drain) ? read_status(drain) : NULL);
    /* A reader takes these off the threads' later times. */
    if (drain_host_is_attached(drain) && read_all_core_times(drain))
        output_heartbeat(&drain->output, NULL);
    journal_repeat(&drain->triggers.journal, &drain->output);
    drain->now.next_sweep = 0; /* quiet threads belong in each file too */
    drain->now.sweep_interval = MAX(drain->now.sweep_interval / 2, FIRST_SWEEP_NS);
}

/* Small chunks compress badly, so a few events wait for more. */
static bool is_due(const struct drain *drain, uint32_t number, bool all)
{
    const uint64_t waiting = drain->heads[number] - drain->output.lanes[number]->position;
    return all ? waiting > 0 : waiting >= drain->output.ring.lanes[number].words / 8;
}

/* Takes the first lap's page faults off the lane's thread, or in a collector their greater part. */
static void prefault(const struct mapped_region *lane)
{
    /* Reading ahead gives larger pages. Before Linux 5.14 the thread takes the faults itself. */
    madvise(lane->mapping, ring_lane_bytes(lane->words), MADV_NORMAL);
    madvise(lane->mapping, ring_lane_bytes(lane->words), MADV_POPULATE_WRITE);
}

/* Writes out the lanes that are filling up or, if `all`, every one. True if it wrote any. */
static bool sweep(struct drain *drain, bool all)
{
    struct output *output = &drain->output;
    const uint32_t count = output_lane_count(output);
    const uint64_t settled = stamp_now(drain->now.uses_cycles);
    bool any = false;
    for (uint32_t i = 0; i < count; i++) {
        /* Acquire: pairs with the release store in producer_publish(). */
        const uint64_t head =
            atomic_load_explicit(&output_ring(output, i)->head, memory_order_acquire);
        if (head >= LANE_BUSY_WORDS && drain->heads[i] < LANE_BUSY_WORDS &&
            !drain_is_asked_to_stop(drain))
            prefault(&output->ring.lanes[i]);
        if (head <= INT64_MAX) /* else it is no position, and sums with it would wrap */
            drain->heads[i] = head;
        any = any || is_due(drain, i, all);
    }
    /* After the heads were read, so that every stamp below them lies between two anchors. */
    if (any || all)
        add_anchor(drain);
    output_new_facts(output);
    if (any || all)
        triggers_judge(&drain->triggers, drain->heads, settled, all);

    /* A chunk from each in turn, so that no ring waits for all of another. */
    for (bool more = any; more;) {
        more = false;
        for (uint32_t i = 0; i < count; i++) {
            if (!is_due(drain, i, all))
                continue;
            output_lane(output, i, drain->heads[i]);
            rotate_if_full(drain);
            serve_regions(drain);
            more = true;
        }
    }
    return any;
}

static bool has_kernel_name(const struct lane_thread *thread)
{
    return thread->serial != 0 && !thread->named && !thread->has_exited;
}

static void rename_thread(struct drain *drain, uint32_t number, const char *name, size_t size)
{
    struct lane_state *state = drain->output.lanes[number];
    if (lane_name_thread(&state->thread, name, size))
        output_lane(&drain->output, number, state->position);
}

static void follow_thread_name(struct drain *drain, uint32_t number)
{
    const struct lane_thread *thread = &drain->output.lanes[number]->thread;
    char name[32];
    if (has_kernel_name(thread))
        rename_thread(drain, number, name,
                      probes_read_thread_name(&drain->probes, thread->tid, name, sizeof name));
}

/* Follows a thread's name and its times in the kernel. */
static void check_thread(struct drain *drain, uint32_t number)
{
    const struct lane_thread *thread = &drain->output.lanes[number]->thread;
    read_core_times(drain, number);
    if (thread->serial != 0 && !thread->has_exited)
        probes_count_switches(&drain->probes, number, thread->serial, thread->tid);
    follow_thread_name(drain, number);
}

static void keep_up(void *drain)
{
    serve_regions(drain);
    sweep(drain, false);
}

static void beat(struct drain *drain)
{
    const uint32_t lanes = output_lane_count(&drain->output);
    const struct settings *settings = drain->now.job->settings;
    atomic_fetch_add(&drain_control(drain)->seconds, 1);
    if (renew_removed_files(&drain->output))
        journal_repeat(&drain->triggers.journal, &drain->output);
    for (uint32_t i = 0; i < THREADS_CHECKED_PER_SECOND && i < lanes; i++)
        check_thread(drain, drain->now.next_thread_to_check++ % lanes);
    triggers_beat(&drain->triggers, read_status(drain));
    output_heartbeat(&drain->output, drain->now.status.values);
    history_add(&drain->output.history, drain->now.status.values);
    rotate_if_full(drain);
    if (settings->dir_max_size != 0 && ++drain->now.beats % SECONDS_BETWEEN_TRIMS == 0)
        directory_trim(drain->now.job->directory, drain->output.trace.name, settings, keep_up,
                       drain);
}

static bool is_asked(struct drain *drain, enum drain_request request)
{
    const struct ring_control *control = drain_control(drain);
    return atomic_load(&control->asked[request]) != atomic_load(&control->done[request]);
}

static void answer(struct drain *drain, enum drain_request request, uint32_t ticket)
{
    atomic_store(&drain_control(drain)->done[request], ticket);
    bell_ring(&drain_control(drain)->progress);
}

static void answer_all(struct drain *drain, enum drain_request request)
{
    answer(drain, request, atomic_load(&drain_control(drain)->asked[request]));
}

bool drain_is_asked_to_stop(struct drain *drain)
{
    return is_asked(drain, REQUEST_STOP);
}

static struct host_ending find_ending(const struct drain *drain, struct host_ending found)
{
    const struct ring_header *header = &drain->output.ring.front->header;
    found.time = found.time > drain->now.start_time ? found.time : drain->now.start_time;
    for (uint32_t i = 0; i < output_lane_count(&drain->output); i++) {
        const int64_t last_event = (int64_t)(drain->output.lanes[i]->tick * TICK_NS);
        found.time = last_event > found.time ? last_event : found.time;
    }
    const enum ending noted = drain_noted_ending(drain);
    if (noted == ENDING_UNKNOWN)
        return found;
    const int64_t time = header->ending_time;
    const bool is_credible = time > found.time && time <= clock_ns(CLOCK_MONOTONIC);
    return (struct host_ending){noted, header->ending_code, is_credible ? time : found.time};
}

static void bring_up_to_date(struct drain *drain)
{
    sweep(drain, true);
    if (drain_host_is_attached(drain)) {
        read_all_core_times(drain);
        for (uint32_t i = 0; i < output_lane_count(&drain->output); i++)
            follow_thread_name(drain, i);
    }
    output_heartbeat(&drain->output, drain_host_is_attached(drain) ? read_status(drain) : NULL);
}

/* A piece at a time, between sweeps, so that no ring fills up meanwhile. True if there is more. */
static bool work_on_triggers(struct drain *drain, bool is_last)
{
    const int64_t due = triggers_due(&drain->triggers);
    if (due == INT64_MAX || (!is_last && due > clock_ns(CLOCK_MONOTONIC)))
        return triggers_save_piece(&drain->triggers);
    bring_up_to_date(drain);
    triggers_begin_snapshot(&drain->triggers, is_last);
    return true;
}

static void finish_triggers(struct drain *drain)
{
    while (work_on_triggers(drain, true))
        continue;
    journal_write_skips(&drain->triggers.journal, &drain->output);
}

static void look_if_asked(struct drain *drain)
{
    if (!is_asked(drain, REQUEST_LOOK))
        return;
    const uint32_t ticket = atomic_load(&drain_control(drain)->asked[REQUEST_LOOK]);
    char copy[sizeof drain_control(drain)->own_status] = "";
    memcpy(copy, drain_control(drain)->own_status, sizeof copy - 1);
    struct host_status *status = &drain->now.status;
    sweep(drain, true);
    if (copy[0] != '\0')
        probes_parse_status(&drain->probes, copy, status);
    else
        read_status(drain);
    /* A copy is read late, and is of the moment of the ending. */
    const int64_t late =
        status->values[STATUS_TIME] - find_ending(drain, (struct host_ending){0}).time;
    if (copy[0] != '\0') {
        status->values[STATUS_TIME] -= late;
        status->values[STATUS_WALL_TIME] -= late;
    }
    for (uint32_t i = 0; i < output_lane_count(&drain->output); i++) {
        const struct lane_thread *thread = &drain->output.lanes[i]->thread;
        if (copy[0] == '\0')
            check_thread(drain, i);
        else if (has_kernel_name(thread) && thread->tid == drain->now.job->host.pid)
            rename_thread(drain, i, status->name, strlen(status->name));
    }
    /* An exec or an _exit may come next, and end this thread. */
    if (job_is_in_host(drain->now.job))
        finish_triggers(drain);
    answer(drain, REQUEST_LOOK, ticket);
}

static void end_snapshot(struct drain *drain, int error)
{
    atomic_store(&drain_control(drain)->snapshot_error, error);
    answer_all(drain, REQUEST_SNAPSHOT);
}

void drain_begin_snapshot(struct drain *drain, int descriptor)
{
    if (descriptor >= 0 && drain->output.snapshots[SNAPSHOT_AWAITED].is_active) {
        close(descriptor);
    } else if (descriptor >= 0) {
        bring_up_to_date(drain);
        output_begin_snapshot(&drain->output, SNAPSHOT_AWAITED,
                              &(struct snapshot_plan){.descriptor = descriptor});
    } else {
        end_snapshot(drain, descriptor);
    }
}

/* Like work_on_triggers(). */
static bool work_on_snapshot(struct drain *drain)
{
    struct snapshot *snapshot = &drain->output.snapshots[SNAPSHOT_AWAITED];
    if (snapshot->is_active && !snapshot_save_piece(snapshot))
        end_snapshot(drain, snapshot_end(snapshot));
    return snapshot->is_active;
}

static bool has_started(struct drain *drain)
{
    if (!drain->now.has_started && atomic_load(&drain_control(drain)->has_started) != 0) {
        drain->now.has_started = true;
        remote_open(&drain->output);
    }
    return drain->now.has_started;
}

static void serve_ctl(struct drain *drain)
{
    if (!remote_is_asked(&drain->output))
        return;
    sweep(drain, true); /* so that the identity comes first, and old events meet the old rules */
    remote_serve(&drain->output, &drain->triggers);
    rotate_if_full(drain);
}

int64_t drain_work(struct drain *drain)
{
    serve_regions(drain);
    /* The first sweep waits for the start to end, so that the process's identity comes first. */
    if (!has_started(drain))
        return FIRST_SWEEP_NS;
    look_if_asked(drain);
    serve_ctl(drain);
    struct progress *progress = &drain->now;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    const uint32_t flushes = atomic_load(&drain_control(drain)->asked[REQUEST_FLUSH]);
    /* Old stamps must be converted while their anchors are still in the map. */
    const uint64_t anchors = atomic_load(&drain->output.clock.count);
    const bool all = now >= progress->next_sweep || is_asked(drain, REQUEST_FLUSH) ||
                     anchors - progress->anchors_at_sweep >= CLOCK_ANCHORS / 2;
    if (all) {
        /* A flight recorder sweeps several times a file: one busy thread's backlog would else push
         * out what the others did meanwhile. */
        progress->sweep_interval = MIN(progress->sweep_interval * 5 / 4, SWEEP_NS);
        progress->next_sweep = now + progress->sweep_interval;
    }
    const bool wrote = sweep(drain, all);
    if (now >= progress->next_heartbeat && drain_noted_ending(drain) != ENDING_EXECUTED &&
        !drain_is_asked_to_stop(drain)) {
        beat(drain);
        progress->next_heartbeat = now + NS_PER_SECOND - SWEEP_NS / 2;
    }
    if (all) {
        progress->anchors_at_sweep = anchors;
        answer(drain, REQUEST_FLUSH, flushes);
    }
    const bool is_saving = work_on_triggers(drain, false);
    if (work_on_snapshot(drain) || is_saving || wrote)
        return 0;
    const int64_t due = triggers_due(&drain->triggers);
    return (due < progress->next_sweep ? due : progress->next_sweep) - clock_ns(CLOCK_MONOTONIC);
}

bool drain_add_notices(struct drain *drain, const struct notice *notices, size_t count)
{
    drain->now.has_notices = true;
    return has_started(drain) && output_notices(&drain->output, notices, count);
}

struct drain *drain_create(void)
{
    struct drain *drain = pages_map(sizeof *drain);
    if (drain == NULL)
        return NULL;
    probes_init(&drain->probes);
    if (!output_init(&drain->output)) {
        drain_destroy(drain);
        return NULL;
    }
    drain->trusts_cycles = kernel_trusts_cycles();
    read_text_file(AT_FDCWD, "/proc/sys/kernel/random/boot_id", drain->boot_id,
                   sizeof drain->boot_id);
    return drain;
}

void drain_destroy(struct drain *drain)
{
    probes_release(&drain->probes);
    output_release(&drain->output);
    pages_unmap(drain, sizeof *drain);
}

bool drain_has_spent_ring(const struct drain *drain)
{
    return drain->output.ring.is_spent;
}

void drain_remove_spent_ring(struct drain *drain)
{
    if (drain_has_spent_ring(drain)) {
        ring_file_remove(&drain->output.ring);
        ring_file_close(&drain->output.ring);
    }
}

void drain_open_probes(struct drain *drain)
{
    probes_open(&drain->probes, drain->now.job);
    /* For a host that is killed before its first heartbeat. */
    probes_read_status(&drain->probes, 0, &drain->now.status);
}

int drain_open(struct drain *drain, const struct drain_job *job)
{
    drain->now = (struct progress){
        .job = job,
        .sweep_interval = job->settings->max_size != 0 ? FIRST_SWEEP_NS : SWEEP_NS,
        .uses_cycles = drain->trusts_cycles && !job->settings->monotonic_clock,
        .start_time = clock_ns(CLOCK_MONOTONIC),
    };
    const int64_t start_wall_time = clock_ns(CLOCK_REALTIME);
    const struct clock_anchor first = clock_anchor_now(drain->now.uses_cycles);
    const int error = output_open(&drain->output, job);
    if (error != 0)
        return error;
    triggers_open(&drain->triggers, &drain->output, job);
    struct ring_control *control = drain_control(drain);
    control->start_time = drain->now.start_time;
    control->start_wall_time = start_wall_time;
    control->uses_cycles = drain->now.uses_cycles;
    memcpy(control->boot_id, drain->boot_id, sizeof control->boot_id);
    atomic_store(&control->drain_tid, (uint32_t)gettid());
    /* Two anchors give recovery a rate, even after a kill at the first event. */
    output_add_anchor(&drain->output, first);
    add_anchor(drain);
    atomic_store(&drain->output.ring.front->header.magic, RING_MAGIC);
    return 0;
}

uint64_t drain_recording_id(const struct drain *drain)
{
    return drain->output.trace.recording_id;
}

const struct probes *drain_probes(const struct drain *drain)
{
    return &drain->probes;
}

int drain_hand_over(struct drain *drain, uint64_t *size)
{
    struct ring_file *ring = &drain->output.ring;
    const int lock = ring->lock;
    ring->lock = -1;
    *size = ring->size + whole_pages(1);
    return lock;
}

bool drain_host_is_attached(const struct drain *drain)
{
    return job_is_in_host(drain->now.job) || ring_is_alive(drain->output.ring.descriptor);
}

bool drain_ring_is_damaged(const struct drain *drain)
{
    return atomic_load(&drain->output.ring.front->header.magic) != RING_MAGIC;
}

enum ending drain_noted_ending(const struct drain *drain)
{
    /* Acquire: pairs with the release store in lifecycle_note_ending(). */
    const int32_t noted =
        atomic_load_explicit(&drain->output.ring.front->header.ending, memory_order_acquire);
    return noted > ENDING_UNKNOWN && noted < ENDING_RUNNING ? (enum ending)noted : ENDING_UNKNOWN;
}

/* Most forked children only execute another program. */
static bool was_idle_child(struct drain *drain)
{
    const enum ending ending = drain_noted_ending(drain);
    const uint64_t idle_head = atomic_load(&drain_control(drain)->idle_head);
    return (ending == ENDING_EXECUTED || ending == ENDING_EXITED) && idle_head != 0 &&
           !drain->now.has_notices && output_lane_count(&drain->output) == 1 &&
           atomic_load(&output_ring(&drain->output, 0)->head) == idle_head &&
           ring_cells_in_use(output_ring(&drain->output, 0)) == 0;
}

void drain_finish(struct drain *drain, struct host_ending ending)
{
    struct output *output = &drain->output;
    bool is_whole = true;
    if (has_started(drain) && !was_idle_child(drain)) {
        look_if_asked(drain);
        sweep(drain, true);
        while (work_on_snapshot(drain))
            continue;
        finish_triggers(drain);
        for (uint32_t i = 0; i < output_lane_count(output); i++) {
            output_remainder(output, i);
            if (drain_noted_ending(drain) == ENDING_UNKNOWN ||
                drain_noted_ending(drain) == ENDING_DIED)
                read_core_times(drain, i); /* until its parent has waited for it */
        }
        is_whole = output_ending(output, drain->now.status.values, find_ending(drain, ending));
    } else {
        trace_file_remove(&output->trace);
    }
    /* A host that stops of its own accord may look for the files next. */
    const bool may_stay = has_started(drain) && !drain_ring_is_damaged(drain) &&
                          drain_noted_ending(drain) != ENDING_STOPPED;
    if (is_whole && !(may_stay && ring_file_keep(&output->ring)))
        ring_file_remove(&output->ring);
    answer_all(drain, REQUEST_STOP);
}

void drain_close(struct drain *drain)
{
    for (uint32_t i = 0; i < output_lane_count(&drain->output); i++)
        drain->heads[i] = 0;
    triggers_close(&drain->triggers);
    probes_close(&drain->probes);
    output_close(&drain->output);
}

/* Requests and answers use sequentially consistent atomics; each is followed by a bell. */
#include "writer/drain/drain.h"

#include "writer/core/clock.h"
#include "writer/core/lanes.h"
#include "writer/drain/directory_budget.h"
#include "writer/drain/output.h"
#include "writer/library/keeper.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    SWEEP_NS = 500 * NS_PER_MS, /* the longest that an event waits in its ring */
    KEEPER_CHECK_NS = 50 * NS_PER_MS,
    THREADS_CHECKED_PER_SECOND = 32,
    SECONDS_BETWEEN_TRIMS = 30,
    PENDING = 1, /* a result that is not 0 and no -errno */
};

struct drain {
    const struct settings *settings;
    uint32_t generation;
    pid_t process;
    pthread_t thread;
    _Atomic int result; /* of the start, or of a snapshot */
    const char *_Atomic snapshot_pattern;
    _Atomic bool stopping;
    enum ending ending;
    int ending_code;

    int64_t next_sweep;
    int64_t next_heartbeat;
    uint64_t anchors_at_sweep;
    uint32_t lanes_added;
    uint32_t beats;
    uint32_t next_thread_to_check;
    uint64_t heads[MAX_LANES];
    struct output output;
};

static struct drain *drain;

static uint32_t lane_count(void)
{
    return atomic_load(&the_recording()->lane_count);
}

static void add_anchor(void)
{
    struct recording *recording = the_recording();
    const struct clock_anchor anchor = clock_anchor_now(atomic_load(&recording->uses_cycles));
    clock_map_add(&recording->header->clock, anchor);
    drain->output.encoder.tick_limit = anchor.tick;
}

static int add_lane(void)
{
    struct lane_state *state = pages_map(sizeof *state);
    const struct lane *lane = state == NULL ? NULL
                                            : lanes_add(&drain->output.ring, drain->generation,
                                                        drain->settings->ring_words);
    if (lane == NULL) {
        const int error = errno;
        pages_unmap(state, sizeof *state);
        return -error;
    }
    drain->output.lanes[lane - the_recording()->lanes] = state;
    drain->output.encoder.is_only_lane = drain->lanes_added++ == 0;
    return 0;
}

static void serve_requests(void)
{
    struct recording *recording = the_recording();
    const uint32_t waiters = atomic_load(&recording->lane_waiters);
    /* One more than is asked for: a thread seldom comes alone. */
    for (uint32_t ready = waiters == 0 ? 1 : lanes_count_free(drain->generation); ready <= waiters;
         ready++) {
        if (add_lane() != 0) {
            if (ready < waiters)
                atomic_fetch_add(&recording->lane_refusals, 1);
            break;
        }
    }
    const uint32_t segments = atomic_exchange(&recording->log_segments_asked, 0);
    if (segments > atomic_load(&recording->log_segments_mapped) &&
        !ring_file_add_log_segment(&drain->output.ring))
        atomic_fetch_add(&recording->log_refusals, 1);
    bell_ring(&recording->progress);
}

static uint64_t published_head(uint32_t number)
{
    /* Acquire: pairs with the release store in producer_publish(). */
    return atomic_load_explicit(&the_recording()->lanes[number].ring->head, memory_order_acquire);
}

static void rotate_if_full(void)
{
    if (!trace_file_is_full(&drain->output.trace))
        return;
    output_rotate(&drain->output);
    drain->next_sweep = 0; /* quiet threads belong in each file too */
}

/* Small chunks compress badly, so a few events wait for more. */
static bool is_due(uint32_t number, bool all)
{
    const uint64_t waiting = drain->heads[number] - drain->output.lanes[number]->position;
    return all ? waiting > 0 : waiting >= the_recording()->lanes[number].capacity / 8;
}

/* Writes out the lanes that are filling up or, if `all`, every one. True if it wrote any. */
static bool sweep(bool all)
{
    struct output *output = &drain->output;
    const uint32_t count = lane_count();
    bool any = false;
    for (uint32_t i = 0; i < count; i++) {
        drain->heads[i] = 0; /* for a lane that is added during this sweep */
        if (output->lanes[i] == NULL)
            continue;
        const uint64_t head = published_head(i);
        if (head >= LANE_BUSY_WORDS)
            lane_prefault(&the_recording()->lanes[i]);
        drain->heads[i] = head;
        any = any || is_due(i, all);
    }
    /* After the heads were read, so that every stamp below them lies between two anchors. */
    if (any || all)
        add_anchor();
    output_new_facts(output);

    /* A chunk from each in turn, so that no ring waits for all of another. */
    for (bool more = any; more;) {
        more = false;
        for (uint32_t i = 0; i < count; i++) {
            if (output->lanes[i] == NULL || !is_due(i, all))
                continue;
            output_lane(output, i, drain->heads[i]);
            rotate_if_full();
            serve_requests();
            more = true;
        }
    }
    return any;
}

/* Frees the lane of a thread that ended unnoticed, and follows a thread's name in the kernel. */
static void check_thread(uint32_t number)
{
    struct lane_state *state = drain->output.lanes[number];
    struct lane *lane = &the_recording()->lanes[number];
    if (state == NULL || lane_reap(lane) || state->thread.named ||
        state->thread.tid != atomic_load(&lane->owner))
        return;
    char path[40];
    char name[32];
    snprintf(path, sizeof path, "task/%d/comm", (int)state->thread.tid);
    const size_t size = read_text_file(drain->output.probes.process, path, name, sizeof name);
    if (size > 0 && lane_name_thread(&state->thread, name, size - 1))
        output_lane(&drain->output, number, state->position);
}

static void keep_up(void)
{
    serve_requests();
    sweep(false);
}

static void beat(void)
{
    atomic_fetch_add(&the_recording()->seconds, 1);
    for (uint32_t i = 0; i < THREADS_CHECKED_PER_SECOND && i < lane_count(); i++)
        check_thread(drain->next_thread_to_check++ % lane_count());
    output_heartbeat(&drain->output);
    rotate_if_full();
    if (drain->settings->dir_max_size != 0 && ++drain->beats % SECONDS_BETWEEN_TRIMS == 0)
        directory_trim(drain->output.trace.directory, drain->output.trace.name, drain->settings,
                       keep_up);
}

static void answer(int result)
{
    atomic_store(&drain->result, result);
    bell_ring(&the_recording()->progress);
}

static int await_answer(void)
{
    struct bell *progress = &the_recording()->progress;
    for (;;) {
        const uint32_t count = bell_count(progress);
        const int result = atomic_load(&drain->result);
        if (result != PENDING)
            return result;
        bell_wait(progress, count, NS_PER_SECOND);
    }
}

/* A piece at a time, between sweeps, so that no ring fills up meanwhile. True if there is more. */
static bool work_on_snapshot(void)
{
    struct output *output = &drain->output;
    const char *pattern = atomic_exchange(&drain->snapshot_pattern, NULL);
    if (pattern != NULL) {
        sweep(true);
        output_heartbeat(output);
        output_begin_snapshot(output, pattern);
    }
    if (!output->snapshot.is_active || snapshot_save_piece(&output->snapshot))
        return output->snapshot.is_active;
    answer(snapshot_end(&output->snapshot));
    return false;
}

/* Does what is due. True if there may be more to do at once. */
static bool work(void)
{
    struct recording *recording = the_recording();
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    const uint64_t flushes = atomic_load(&recording->flushes_asked);
    /* Old stamps must be converted while their anchors are still in the map. */
    const uint64_t anchors = atomic_load(&recording->header->clock.count);
    const bool all = now >= drain->next_sweep || flushes != atomic_load(&recording->flushes_done) ||
                     anchors - drain->anchors_at_sweep >= CLOCK_ANCHORS / 2;
    if (all)
        drain->next_sweep = now + SWEEP_NS;
    serve_requests();
    const bool wrote = sweep(all);
    if (now >= drain->next_heartbeat) {
        beat();
        drain->next_heartbeat = now + NS_PER_SECOND - SWEEP_NS / 2;
    }
    if (all) {
        drain->anchors_at_sweep = anchors;
        atomic_store(&recording->flushes_done, flushes);
        bell_ring(&recording->progress);
    }
    keeper_check_host(drain->output.probes.stat);
    return work_on_snapshot() || wrote;
}

static int open_files(void)
{
    struct recording *recording = the_recording();
    int error = leave_host_descriptors();
    if (error != 0)
        return error;
    const bool uses_cycles = !drain->settings->monotonic_clock && kernel_trusts_cycles();
    const struct clock_anchor first = clock_anchor_now(uses_cycles);
    atomic_store(&recording->uses_cycles, uses_cycles);
    error = output_open(&drain->output, drain->settings);
    if (error != 0)
        return error;
    error = add_lane();
    if (error != 0) {
        ring_file_close(&drain->output.ring, false);
        trace_file_remove(&drain->output.trace);
        return error;
    }
    /* Two anchors give recovery a rate, even after a kill at the first event. */
    clock_map_add(&recording->header->clock, first);
    add_anchor();
    atomic_store(&recording->header->magic, RING_MAGIC);
    return 0;
}

static void close_files(void)
{
    sweep(true);
    for (uint32_t i = 0; i < lane_count(); i++) {
        check_thread(i);
        if (drain->output.lanes[i] != NULL)
            output_remainder(&drain->output, i);
    }
    const bool ended = output_ending(&drain->output, drain->ending, drain->ending_code);
    lanes_retire();
    ring_file_close(&drain->output.ring, !ended);
}

/* Its descriptors close when it ends. */
static void *run(void *unused)
{
    struct recording *recording = the_recording();
    inside_writer = true;
    prctl(PR_SET_NAME, "passtrace-drain");
    const int error = open_files();
    answer(error);
    if (error != 0)
        return unused;

    /* The first sweep waits for the start to end, so that the process's identity comes first. */
    for (uint32_t count = bell_count(&recording->work);
         current_generation() == 0 && !atomic_load(&drain->stopping);
         count = bell_count(&recording->work)) {
        serve_requests();
        bell_wait(&recording->work, count, NS_PER_SECOND);
    }
    for (;;) {
        const uint32_t count = bell_count(&recording->work);
        if (atomic_load(&drain->stopping))
            break;
        if (work())
            continue;
        const int64_t idle = drain->next_sweep - clock_ns(CLOCK_MONOTONIC);
        const bool hurry = atomic_load(&recording->keeper_waiting) && idle > KEEPER_CHECK_NS;
        bell_wait(&recording->work, count, hurry ? KEEPER_CHECK_NS : idle);
    }
    close_files();
    answer(0);
    return unused;
}

static void release(void)
{
    output_release(&drain->output);
    pages_unmap(drain, sizeof *drain);
    drain = NULL;
}

int drain_start(const struct settings *settings, uint32_t generation)
{
    struct recording *recording = the_recording();
    drain_join();
    drain = pages_map(sizeof *drain);
    if (drain == NULL)
        return -ENOMEM;
    drain->process = getpid();
    drain->settings = settings;
    drain->generation = generation;
    atomic_store(&drain->result, PENDING);
    atomic_store(&recording->blocks_when_full, settings->blocks_when_full);
    atomic_store(&recording->last_thread_serial, 0);
    atomic_store(&recording->write_error, 0);
    atomic_store(&recording->keeper_waiting, false);

    int error = start_quiet_thread(&drain->thread, run);
    if (error == 0 && (error = await_answer()) != 0)
        pthread_join(drain->thread, NULL);
    if (error != 0)
        release();
    return error;
}

int drain_flush(void)
{
    struct recording *recording = the_recording();
    const uint32_t generation = current_generation();
    if (generation == 0)
        return 0;
    const uint64_t ticket = atomic_fetch_add(&recording->flushes_asked, 1) + 1;
    bell_ring(&recording->work);
    for (;;) {
        const uint32_t count = bell_count(&recording->progress);
        if (atomic_load(&recording->flushes_done) >= ticket || current_generation() != generation)
            return atomic_load(&recording->write_error);
        bell_wait(&recording->progress, count, NS_PER_SECOND);
    }
}

int drain_snapshot(const char *pattern)
{
    atomic_store(&drain->result, PENDING);
    atomic_store(&drain->snapshot_pattern, pattern);
    bell_ring(&the_recording()->work);
    return await_answer();
}

int drain_stop(enum ending ending, int code)
{
    struct recording *recording = the_recording();
    drain->ending = ending;
    drain->ending_code = code;
    atomic_store(&drain->result, PENDING);
    atomic_store(&drain->stopping, true);
    bell_ring(&recording->work);
    await_answer();
    bell_ring(&recording->keeper);
    return atomic_load(&recording->write_error);
}

void drain_join(void)
{
    if (drain != NULL && drain->process == getpid() && atomic_load(&drain->stopping)) {
        pthread_join(drain->thread, NULL);
        release();
    }
}

#include "analyzer/sink/time/samples.h"

#include "analyzer/base/memory.h"
#include "analyzer/model/function_names.h"
#include "analyzer/sink/state.h"

#include <string.h>

static const char recorder[] = RECORDER_FUNCTION;

struct sampled_path {
    uint32_t upid;
    uint32_t path;
    int64_t of[TIME_FIGURES];
};

struct sampled_stack {
    uint32_t path_index;
    uint32_t stack;
    int64_t of[TIME_FIGURES];
};

static uint32_t path_index_of(struct samples *samples, uint32_t upid, uint32_t path)
{
    const uint64_t key = map_pair(upid, path);
    if (map_add(&samples->paths_by_process_and_path, key, samples->paths.count + 1))
        ARRAY_PUSH(&samples->paths, (struct sampled_path){.upid = upid, .path = path});
    return (uint32_t)map_get(&samples->paths_by_process_and_path, key) - 1;
}

static void charge(struct samples *samples, uint32_t upid, uint32_t path,
                   const struct sink_weight *weight, uint32_t reason)
{
    if (weight->state == SINK_WAITING && weight->dur >= 0 && weight->stack != SINK_RECORDER_STACK)
        wait_sums_add(&samples->waits, (struct wait_place){reason, weight->stack, upid, path},
                      weight->dur);
    int64_t of[TIME_FIGURES] = {
        [TALLY_SAMPLES] = weight->samples > 0 ? weight->samples : 0,
        [TALLY_TIMED] = weight->dur >= 0,
    };
    if (weight->dur >= 0)
        of[weight->state == SINK_RUNNING ? TALLY_CPU : TALLY_WAIT] = weight->dur;
    const uint32_t path_index = path_index_of(samples, upid, path);
    const uint64_t key = map_pair(path_index, weight->stack);
    if (map_add(&samples->stacks_by_path_and_stack, key, samples->stacks.count + 1))
        ARRAY_PUSH(&samples->stacks,
                   (struct sampled_stack){.path_index = path_index, .stack = weight->stack});
    const size_t stack_index = map_get(&samples->stacks_by_path_and_stack, key) - 1;
    figures_add(samples->stacks.items[stack_index].of, of, TIME_FIGURES);
    figures_add(samples->paths.items[path_index].of, of, TIME_FIGURES);
}

static int64_t cpu_dur_of(const struct sink_weight *weight)
{
    return weight->state == SINK_RUNNING ? weight->dur : SINK_UNKNOWN;
}

static void charge_thread(struct sink_track *track, int64_t ts, const struct sink_weight *weight,
                          uint32_t reason)
{
    const struct open_span *open = innermost(track);
    struct sink_weight known = *weight;
    if (weight->state == SINK_WAITING && weight->dur > 0 && ts != SINK_UNKNOWN)
        known.dur = known_dur(track, ts, weight->dur);
    charge(&track->sink->input.samples, track->thread.upid, open != NULL ? open->place.path : 0,
           &known, reason);
    core_time_add(&track->times.cpu, cpu_dur_of(weight));
    if (ts > track->last_ts)
        track->last_ts = ts;
}

static void write_sample(struct sink_track *track, int64_t ts, const struct sink_weight *weight,
                         uint32_t reason, bool unfinished)
{
    struct code *code = &track->sink->code;
    const uint32_t stack = weight->stack == SINK_RECORDER_STACK
                               ? code_keep_call(code, 0, code_named_frame(code, recorder, NULL, 0))
                               : code_keep_stack(code, weight->stack);
    STORE_INSERT(track->sink->store, "_sample", cell_id(track->utid), cell_signed(ts),
                 cell_id(sink_innermost_id(track)), cell_id(stack), cell_integer(weight->state),
                 cell_known(weight->dur), cell_integer(weight->samples > 0 ? weight->samples : 0),
                 cell_id(reason), cell_integer(unfinished),
                 cell_id(weight->state == SINK_WAITING ? (uint32_t)track->holder : 0));
}

void sink_sample(struct sink_track *track, int64_t ts, const struct sink_weight *weight,
                 uint32_t reason)
{
    struct sink *sink = track->sink;
    charge_thread(track, ts, weight, reason);
    if (sink->spans == NULL) {
        if (weight->state == SINK_RUNNING && weight->stack != SINK_RECORDER_STACK)
            track->last_sample = (struct last_sample){ts, *weight};
        return;
    }
    if (filter_admits(sink, ts, weight->state == SINK_WAITING && weight->dur > 0 ? weight->dur : 0))
        write_sample(track, ts, weight, reason, false);
    else
        sink->input.rows_left_out++;
}

void samples_keep_last(struct sink_track *track)
{
    if (track->last_sample.weight.stack != 0)
        write_sample(track, track->last_sample.ts, &track->last_sample.weight, 0, false);
}

void sink_unfinished_wait(struct sink_track *track, int64_t ts, const struct sink_weight *weight,
                          uint32_t reason)
{
    charge_thread(track, ts, weight, reason);
    write_sample(track, ts, weight, reason, true);
}

void sink_wait_so_far(struct sink_track *track, int64_t ts, const struct sink_weight *weight,
                      uint32_t reason)
{
    charge_thread(track, ts, weight, reason);
    write_sample(track, ts, weight, reason, false);
}

void sink_next_wait_is_for(struct sink_track *track, int32_t holder)
{
    track->holder = holder;
}

void sink_stack_total(struct sink *sink, uint32_t upid, const struct sink_weight *weight)
{
    charge(&sink->input.samples, upid, 0, weight, 0);
    core_time_add(&core_times_of_process(sink, upid)->cpu, cpu_dur_of(weight));
}

#define SAMPLED_CELLS(path, of) \
    cell_id((path)->upid), cell_id((path)->path), TIME_TALLY_CELLS(of, (of)[TALLY_TIMED] != 0)

static void write_stacks(struct sink *sink, const struct samples *samples)
{
    struct code *code = &sink->code;
    struct stack_share *shares = memory_zeroed(samples->stacks.count, sizeof *shares);
    for (size_t index = 0; index < samples->stacks.count; index++) {
        const struct sampled_stack *stack = &samples->stacks.items[index];
        const struct sampled_path *path = &samples->paths.items[stack->path_index];
        /* Only now, since a reader may have counted on the numbers of its stacks. */
        shares[index].stack = stack->stack == SINK_RECORDER_STACK
                                  ? sink_call(sink, 0, recorder, NULL, 0)
                                  : stack->stack;
        shares[index].span_name = rollup_path_name(sink->rollup, path->path);
        memcpy(shares[index].tally.of, stack->of, sizeof stack->of);
        if (code->keeps_stacks)
            STORE_INSERT(sink->store, "_stack_time",
                         cell_id(code_keep_stack(code, shares[index].stack)),
                         SAMPLED_CELLS(path, stack->of));
    }
    code_weights_charge_time(code_ready_weights(code), shares, samples->stacks.count);
    free(shares);
}

void samples_finish(struct sink *sink)
{
    struct samples *samples = &sink->input.samples;
    map_free(&samples->paths_by_process_and_path);
    map_free(&samples->stacks_by_path_and_stack);
    for (size_t index = 0; index < samples->paths.count; index++) {
        const struct sampled_path *path = &samples->paths.items[index];
        STORE_INSERT(sink->store, "_path_time", SAMPLED_CELLS(path, path->of));
    }
    if (samples->stacks.count > 0)
        write_stacks(sink, samples);
    wait_sums_finish(&samples->waits, sink);
    ARRAY_FREE(&samples->paths);
    ARRAY_FREE(&samples->stacks);
}

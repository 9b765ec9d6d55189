#include "analyzer/sink/stacks/crashes.h"

#include "analyzer/sink/state.h"

static void write_frames(struct sink *sink, uint32_t upid, uint32_t utid, int64_t ts,
                         uint32_t stack)
{
    const struct tree_stack *stacks = sink->code.tree.stacks.items;
    for (int64_t depth = 0; stack != 0; stack = stacks[stack - 1].caller)
        STORE_INSERT(sink->store, "_final_frame", cell_id(upid), cell_id(utid), cell_known(ts),
                     cell_integer(depth++), cell_id(stacks[stack - 1].frame));
}

void sink_crash(struct sink *sink, const struct sink_crash *crash)
{
    STORE_INSERT(sink->store, "_crash", cell_id(crash->upid), cell_id(crash->utid),
                 cell_integer(crash->signal), cell_integer(crash->code),
                 cell_if(crash->has_address, (int64_t)crash->address),
                 cell_if(crash->sender_pid > 0, crash->sender_pid));
    write_frames(sink, crash->upid, crash->utid, SINK_UNKNOWN, crash->stack);
}

void sink_last_stack(struct sink_track *track, int64_t ts, uint32_t stack)
{
    write_frames(track->sink, track->thread.upid, track->utid, ts, stack);
}

uint32_t sink_track_utid(const struct sink_track *track)
{
    return track->utid;
}

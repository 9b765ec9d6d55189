/* A track's index by time. */
#include "analyzer/sink/state.h"

/* A row of `span_block` covers about BLOCK_IDS ids, of any track. Among many interleaved tracks it
 * covers more, so that there is not a row for every few spans. */
enum {
    BLOCK_IDS = 1024,
    BLOCK_MIN_SPANS = 32,
    BLOCK_MAX_IDS = 16384,
};

void track_close_block(struct sink_track *track)
{
    const struct block *block = &track->block;
    if (block->first_id != 0)
        STORE_INSERT(track->sink->store, "_block", cell_id(track->id),
                     cell_integer(block->first_ts), cell_id(block->first_id),
                     cell_integer(block->last_ts), cell_id(block->last_id));
}

void track_extend_block(struct sink_track *track, int64_t id, int64_t ts)
{
    struct block *block = &track->block;
    if (block->first_id == 0)
        track->first_span_ts = ts;
    const int64_t limit = block->spans >= BLOCK_MIN_SPANS ? BLOCK_IDS : BLOCK_MAX_IDS;
    if (block->first_id == 0 || id - block->first_id >= limit) {
        track_close_block(track);
        *block = (struct block){.first_id = id, .first_ts = ts};
    }
    if (track->stack.count > track->height)
        track->height = track->stack.count;
    block->spans++;
    block->last_id = id;
    block->last_ts = ts;
}

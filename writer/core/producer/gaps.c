#include "writer/core/producer/gaps.h"

#include "writer/core/producer/staging.h"

void gap_put(uint64_t events, uint32_t kept_depth, uint32_t depth, uint64_t stamp)
{
    const int64_t values[GAP_DURATION] = {
        [GAP_EVENTS] = (int64_t)events, [GAP_KEPT_DEPTH] = kept_depth, [GAP_DEPTH] = depth};
    producer_put_record(
        &(struct record){.kind = RECORD_GAP, .values = values, .value_count = GAP_DURATION}, stamp);
}

static bool has_gap(void)
{
    return producer.dropped > 0 || producer.has_skipped;
}

static uint64_t gap_events(void)
{
    return producer.dropped > 0 ? producer.dropped : (uint64_t)GAP_PAUSED;
}

void gap_close(uint64_t stamp)
{
    if (has_gap())
        gap_put(gap_events(), producer.kept_depth, recorded_depth(), stamp);
    producer.dropped = 0;
    producer.has_skipped = false;
}

void gap_widen(uint32_t depth_before, bool is_dropped)
{
    if (!has_gap())
        producer.kept_depth = depth_before;
    producer.dropped += is_dropped;
    producer.has_skipped |= !is_dropped;
    end_common_case();
    struct ring_lane *ring = producer.ring;
    if (ring == NULL) {
        show_depths(&(struct ring_open_gap){0});
        count_loss(LOSS_NO_RING, is_dropped);
        return;
    }
    /* Relaxed: this thread alone stores to them, and the release below covers them. */
    atomic_store_explicit(&ring->dropped,
                          atomic_load_explicit(&ring->dropped, memory_order_relaxed) + is_dropped,
                          memory_order_relaxed);
    atomic_store_explicit(&ring->gap.events, gap_events(), memory_order_relaxed);
    show_depths(&ring->gap);
    /* Release: pairs with the acquire load in put_open_gap() of format/encode/encoder.c. */
    atomic_store_explicit(&ring->gap.position, producer.head, memory_order_release);
}

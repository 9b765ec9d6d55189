#include "writer/core/producer/staging.h"

/* Writes an event, but does not publish it. */
static void stage_event(const struct event *event, uint64_t stamp)
{
    const struct ring_span ring = {producer.ring->words, producer.mask};
    uint64_t at = producer.head;
    if (stamp < producer.stamp || stamp > (producer.stamp | RING_STAMP_MASK)) {
        ring.words[at++ & ring.mask] = ring_word(TAG_CLOCK, 0, stamp);
        ring.words[at++ & ring.mask] = stamp;
    }
    ring.words[at++ & ring.mask] = ring_word(event->tag, event->name, stamp);
    if (event->record != NULL) {
        at = ring_put_record(ring, at, event->record);
    } else {
        for (uint64_t i = 0; i + 1 < event_words(event); i++)
            ring.words[at++ & ring.mask] = event->operands[i];
    }
    producer.head = at;
    producer.stamp = stamp;
}

void producer_put_event(const struct event *event, uint64_t stamp)
{
    stage_event(event, stamp);
    producer_publish(producer.head, stamp);
}

void producer_empty_cells(uint64_t stamp)
{
    struct ring_lane *ring = producer.ring;
    const struct ring_cell *cells = lane_cells(producer.lane);
    if (producer.cell_count == 0)
        return;
    /* Release, all: pairs with ring_cells_in_use(), and keeps these steps in order. */
    atomic_store_explicit(&ring->cells_emptied_at, producer.head, memory_order_release);
    for (uint32_t i = 0; i < producer.cell_count; i++) {
        const int64_t value = cells[i].value;
        const struct record record = {
            .kind = (uint8_t)cells[i].kind, .values = &value, .value_count = 1};
        stage_event(&(struct event){.tag = TAG_RECORD, .name = cells[i].name, .record = &record},
                    stamp);
    }
    producer_publish(producer.head, stamp);
    atomic_store_explicit(&ring->cell_count, 0, memory_order_release);
    atomic_store_explicit(&ring->cells_emptied_at, 0, memory_order_release);
    producer.cell_count = 0;
    producer.cell_epoch++;
}

void producer_put_record(const struct record *record, uint64_t stamp)
{
    producer_put_event(&(struct event){.tag = TAG_RECORD, .record = record}, stamp);
}

#include "writer/profile/counters.h"

#include "format/buffer.h"

_Atomic uint16_t counter_slots[NEAR_NAMES];
static _Atomic uint16_t *_Atomic far_slots; /* mapped for the first counter of a later name */

struct counter {
    enum record_kind kind;
    _Atomic int64_t level;
    uint64_t sum_at_reset; /* a running thread could undo a store to its own total */
};

static struct counter counters[RING_MAX_CELLS + 1];
static uint16_t slots_used;

/* NULL if the name has no place for one. */
static _Atomic uint16_t *slot_of(passtrace_name name)
{
    if (name < NEAR_NAMES)
        return &counter_slots[name];
    _Atomic uint16_t *far = atomic_load(&far_slots);
    return far != NULL && name < NAME_UNKNOWN ? &far[name] : NULL;
}

static uint16_t known_slot(passtrace_name name)
{
    /* Acquire: pairs with the release store in slot_for(), so that the slot has its kind. */
    return slot_of(name) != NULL ? atomic_load_explicit(slot_of(name), memory_order_acquire) : 0;
}

/* 0, with the loss counted, if the counter cannot be kept. */
static uint16_t slot_for(passtrace_name name, enum record_kind kind)
{
    if (known_slot(name) == 0 && name < NAME_UNKNOWN) {
        profile_lock();
        if (slot_of(name) == NULL)
            atomic_store(&far_slots, pages_map(NAME_UNKNOWN * sizeof counter_slots[0]));
        if (slot_of(name) != NULL && known_slot(name) == 0 && slots_used < RING_MAX_CELLS) {
            counters[++slots_used].kind = kind;
            atomic_store_explicit(slot_of(name), slots_used, memory_order_release);
        }
        profile_unlock();
    }
    if (counters[known_slot(name)].kind == kind)
        return known_slot(name);
    count_loss(LOSS_COUNTER_REFUSED, 1);
    return 0;
}

static void arm_and_apply(enum record_kind kind, passtrace_name name, int64_t value)
{
    const uint16_t slot = slot_for(name, kind);
    struct thread_profile *profile = slot != 0 ? thread_profile() : NULL;
    if (profile == NULL) {
        count_loss(LOSS_COUNTER_REFUSED, slot != 0);
        return;
    }
    struct tally *tally = &profile->tallies[slot];
    if (kind == RECORD_PEAK && !atomic_exchange(&tally->has_peak, true))
        atomic_store_explicit(&tally->total, value, memory_order_relaxed);
    counter_apply(&tally->total, kind, value);
    _Atomic int64_t *cell = producer_take_cell(kind, name, value);
    tally->cell = cell != NULL ? cell : &profile->scratch;
    tally->armed = armed_key(kind);
}

void counter_count(passtrace_name name, int64_t delta)
{
    if (own_profile == NULL || !counter_try_slot(RECORD_SUM, known_slot(name), delta))
        arm_and_apply(RECORD_SUM, name, delta);
}

void counter_peak(passtrace_name name, int64_t value)
{
    if (own_profile == NULL || !counter_try_slot(RECORD_PEAK, known_slot(name), value))
        arm_and_apply(RECORD_PEAK, name, value);
}

void counter_level(passtrace_name name, int64_t value)
{
    const uint16_t slot = slot_for(name, RECORD_LEVEL);
    if (slot == 0)
        return;
    atomic_store_explicit(&counters[slot].level, value, memory_order_relaxed);
    const struct record record = {.kind = RECORD_LEVEL, .values = &value, .value_count = 1};
    if (PASSTRACE_RECORDING())
        producer_emit(&(struct event){.tag = TAG_RECORD, .name = name, .record = &record});
}

static uint64_t sum_of(uint16_t slot)
{
    uint64_t sum = 0;
    for (const struct thread_profile *at = first_thread_profile(); at != NULL; at = at->next)
        sum += (uint64_t)counter_load(&at->tallies[slot].total);
    return sum;
}

static int64_t peak_of(uint16_t slot)
{
    int64_t peak = INT64_MIN;
    for (const struct thread_profile *at = first_thread_profile(); at != NULL; at = at->next) {
        const struct tally *tally = &at->tallies[slot];
        if (atomic_load(&tally->has_peak) && counter_load(&tally->total) > peak)
            peak = counter_load(&tally->total);
    }
    return peak == INT64_MIN ? 0 : peak;
}

int64_t counter_value(passtrace_name name)
{
    const uint16_t slot = known_slot(name);
    int64_t value = counter_load(&counters[slot].level);
    profile_lock();
    if (counters[slot].kind == RECORD_SUM)
        value = (int64_t)(sum_of(slot) - counters[slot].sum_at_reset);
    else if (counters[slot].kind == RECORD_PEAK)
        value = peak_of(slot);
    profile_unlock();
    return value;
}

void counters_reset(void)
{
    profile_lock();
    for (uint16_t slot = 1; slot <= slots_used; slot++) {
        counters[slot].sum_at_reset = sum_of(slot);
        atomic_store_explicit(&counters[slot].level, 0, memory_order_relaxed);
        for (struct thread_profile *at = first_thread_profile();
             at != NULL && counters[slot].kind == RECORD_PEAK; at = at->next)
            atomic_store_explicit(&at->tallies[slot].total, INT64_MIN, memory_order_relaxed);
    }
    profile_unlock();
}

/* A count adds to two words: the thread's total, which the process can read, and a cell in the
 * ring file, which outlives a kill and becomes one event at the next begin or end. Each word has
 * one writer, so the accesses are relaxed and are no read-modify-writes. */
#ifndef WRITER_PROFILE_COUNTERS_H
#define WRITER_PROFILE_COUNTERS_H

#include "writer/core/producer.h"
#include "writer/profile/thread.h"

enum {
    NEAR_NAMES = 1 << 15 /* a table for all names would take 4 MiB of every host's address space */
};

/* Each counter's index in the tallies; 0 if it has none yet. */
extern _Atomic uint16_t counter_slots[NEAR_NAMES];

/* A tally's cell is good for one kind of counter, until the thread's cells are emptied. */
static inline uint64_t armed_key(enum record_kind kind)
{
    return producer.cell_epoch * RECORD_EVENT_KINDS + kind;
}

static inline int64_t counter_load(const _Atomic int64_t *word)
{
    return atomic_load_explicit(word, memory_order_relaxed);
}

static inline void counter_apply(_Atomic int64_t *word, enum record_kind kind, int64_t value)
{
    const int64_t old = counter_load(word);
    if (kind == RECORD_SUM)
        atomic_store_explicit(word, (int64_t)((uint64_t)old + (uint64_t)value),
                              memory_order_relaxed);
    else if (value > old)
        atomic_store_explicit(word, value, memory_order_relaxed);
}

/* For a thread that has a profile. `kind` is RECORD_SUM or RECORD_PEAK. */
static inline bool counter_try_slot(enum record_kind kind, uint16_t slot, int64_t value)
{
    struct tally *tally = &own_profile->tallies[slot];
    if (tally->armed != armed_key(kind) ||
        producer.generation !=
            atomic_load_explicit(&the_recording()->generation, memory_order_relaxed))
        return false;
    counter_apply(&tally->total, kind, value);
    counter_apply(tally->cell, kind, value);
    return true;
}

/* The common case. */
static inline bool counter_try(enum record_kind kind, passtrace_name name, int64_t value)
{
    return own_profile != NULL && name < NEAR_NAMES &&
           counter_try_slot(kind, atomic_load_explicit(&counter_slots[name], memory_order_relaxed),
                            value);
}

void counter_count(passtrace_name name, int64_t delta);
void counter_peak(passtrace_name name, int64_t value);
void counter_level(passtrace_name name, int64_t value);
int64_t counter_value(passtrace_name name);
void counters_reset(void);

#endif

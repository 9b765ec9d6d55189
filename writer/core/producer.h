/* A thread's side of its ring. The inline functions are the common case: no lock, no atomic
 * read-modify-write, no system call. All else is producer_emit()'s. */
#ifndef WRITER_CORE_PRODUCER_H
#define WRITER_CORE_PRODUCER_H

#include "writer/core/common/clock.h"
#include "writer/core/recording.h"

struct producer {
    uintptr_t busy; /* the stack frame that is writing an event, or 0 */
    uint64_t head;
    uint64_t limit; /* the common case may write below this; 0 turns it off */
    /* The same for a plain begin or end. It is also 0 while there are cells, and so near that no
     * run of begins below it can nest too deep. */
    uint64_t span_limit;
    uint64_t mask;
    uint64_t stamp; /* of the last event */
    struct ring_lane *ring;
    struct lane *lane;
    uint32_t generation;
    uint32_t depth;      /* open spans of the thread or its fiber, dropped and too deep ones too */
    uint32_t max_depth;  /* MAX_DEPTH less `beneath` */
    uint32_t cell_count; /* while there are any, a begin or an end is not the common case */
    uint64_t cell_epoch; /* changes whenever the cells are no longer this thread's to add to */
    uint64_t allocated;  /* bytes, for passes */

    bool uses_cycles;
    bool has_exited;
    bool has_skipped;   /* begins or ends in a pause, since the last event that was written */
    uint32_t inherited; /* open spans that began before this recording did */
    uint32_t beneath;   /* the lane's spans around a fiber's: the thread's own, and the run */
    uint32_t inherited_beneath;
    bool has_run;
    uint32_t kept_depth;
    uint64_t dropped; /* events since the last one that was written */
    uint64_t next_wake;
    uint32_t retry_second;
    uint32_t name; /* given by passtrace_thread_name() */
    /* Of a release that is written after its call. A CPU sample meanwhile must not be later. */
    uint64_t held_stamp;
};

extern THREAD_LOCAL struct producer producer;

struct event {
    enum ring_tag tag;
    uint32_t name;
    uint64_t stamp; /* 0: now */
    uint64_t operands[RING_ALLOC_WORDS - 1];
    const struct record *record;
    bool outlasts_pause; /* it is written even then */
};

/* Writes any event, or drops and counts it. Keeps errno. */
void producer_emit(const struct event *event);
void producer_emit_plain(enum ring_tag tag, uint32_t name);

/* Whether the thread has a ring in which a small record fits without waiting. */
bool producer_has_room(void);

/* A cell that starts at `value`, valid until `cell_epoch` changes; NULL if there is no ring. */
_Atomic int64_t *producer_take_cell(enum record_kind kind, uint32_t name, int64_t value);

/* Cuts a text that is too long, and counts that. NULL is empty. */
void record_set_text(struct record *record, const char *text);

void producer_name_thread(uint32_t name);

/* Gives the thread its lane now, so that its life in the trace starts here. */
void producer_join(void);
void producer_thread_exits(void);
void producer_leave(void);
void producer_forget_after_fork(void);

/* Depths count from here. `has_run`: the innermost span is the run of a fiber. */
void producer_nest_in_fiber(bool has_run);

/* Undoes that, once the fiber's spans are suspended. True if the run is open in the lane. */
bool producer_nest_in_thread(void);

static inline uint32_t producer_depth(void)
{
    return producer.inherited + producer.depth;
}

#define STACK_FRAME() ((uintptr_t)__builtin_frame_address(0))

/* The fences keep the compiler from moving an event's work outside the busy mark, where a signal
 * handler on this thread would not know of it. */
static inline void producer_set_busy(uintptr_t frame)
{
    atomic_signal_fence(memory_order_seq_cst);
    producer.busy = frame;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void producer_publish(uint64_t head, uint64_t stamp)
{
    producer.stamp = stamp;
    producer.head = head;
    /* Release: pairs with the acquire load in sweep() of writer/drain/drain.c, so that a
     * drain that sees the head also sees every word below it. */
    atomic_store_explicit(&producer.ring->head, head, memory_order_release);
}

/* The common case ends whenever a higher bit of the stamp changes, every millisecond or few, so
 * that the thread looks for a new tuning at no cost to the events between. */
#ifdef __x86_64__
#define COMMON_STAMP_MASK ((UINT64_C(1) << 22) - 1)
#else
#define COMMON_STAMP_MASK ((UINT64_C(1) << 17) - 1)
#endif

#define UNCOMMON(condition) __builtin_expect((condition), 0)

/* Only for a thread that has a limit. It also tells that the recording is still the thread's. */
static inline bool producer_is_in_time(uint64_t stamp)
{
    /* Relaxed: a stop that this misses leaves the ring mapped. */
    return !UNCOMMON(stamp < producer.stamp) &&
           !UNCOMMON(stamp > atomic_load_explicit(&producer.lane->deadline, memory_order_relaxed));
}

/* Whether an event of so many words, with this stamp, is the common case. */
static inline bool producer_can_write(uint64_t words, uint64_t stamp)
{
    return producer.head + words <= producer.limit && producer_is_in_time(stamp);
}

static inline uint64_t *producer_word(uint64_t index)
{
    return &producer.ring->words[(producer.head + index) & producer.mask];
}

/* Under the busy mark. The limit comes first: where it is 0, the counter may be unreadable. */
static inline __attribute__((always_inline)) bool producer_put_span(enum ring_tag tag,
                                                                    uint32_t name)
{
    const uint64_t head = producer.head;
    if (UNCOMMON(head >= producer.span_limit) ||
        UNCOMMON(tag == TAG_BEGIN ? name >= NAME_UNKNOWN : producer.depth == 0))
        return false;
    const uint64_t stamp = cycles_now();
    if (!producer_is_in_time(stamp))
        return false;
    producer.depth += tag == TAG_BEGIN ? 1 : UINT32_MAX;
    struct ring_lane *ring = producer.ring;
    producer.stamp = stamp;
    producer.head = head + 1;
    /* As ring_word(), in fewer instructions for a name that is known to fit. */
    ring->words[head & producer.mask] =
        (stamp << RING_STAMP_SHIFT) + ((uint64_t)name << RING_TAG_BITS) + tag;
    atomic_store_explicit(&ring->head, head + 1, memory_order_release); /* see producer_publish() */
    return true;
}

static inline __attribute__((always_inline)) bool producer_try_span(enum ring_tag tag,
                                                                    uint32_t name)
{
    if (UNCOMMON(producer.busy != 0))
        return false;
    /* Within a few words of STACK_FRAME(), and needs no frame pointer. */
    producer_set_busy((uintptr_t)__builtin_dwarf_cfa());
    const bool is_common = producer_put_span(tag, name);
    producer_set_busy(0);
    return is_common;
}

/* A block's event is stamped after all that came before it, so that it follows the other thread's
 * event from which this one got the block or its address. */
static inline __attribute__((always_inline)) bool producer_try_block(enum ring_tag tag,
                                                                     uint32_t heap,
                                                                     uint64_t address,
                                                                     uint64_t size, uint64_t stack)
{
    if (UNCOMMON(producer.busy != 0 || producer.limit == 0))
        return false;
    producer_set_busy(STACK_FRAME());
    if (!is_only_thread())
        cycles_fence();
    const uint64_t stamp = cycles_now();
    const uint64_t words = tag == TAG_ALLOC ? RING_ALLOC_WORDS : RING_FREE_WORDS;
    const bool is_common = producer_can_write(words, stamp);
    if (__builtin_expect(is_common, 1)) {
        *producer_word(0) = ring_word(tag, heap, stamp);
        *producer_word(1) = address;
        if (tag == TAG_ALLOC) {
            *producer_word(2) = size;
            *producer_word(3) = stack;
        }
        producer_publish(producer.head + words, stamp);
    }
    producer_set_busy(0);
    return is_common;
}

enum stamping {
    STAMP_NOW,     /* after all that came before, as a block's event is */
    STAMP_OF_LAST, /* where only the order matters, which saves reading the clock */
};

/* For a record without text: by itself, on a begin or on an end. */
static inline __attribute__((always_inline)) bool producer_try_record(enum ring_tag tag,
                                                                      uint32_t name,
                                                                      const struct record *record,
                                                                      enum stamping stamping)
{
    const uint32_t cells = tag == TAG_RECORD ? 0 : producer.cell_count;
    if (UNCOMMON((producer.busy | cells) != 0 || producer.limit == 0))
        return false;
    producer_set_busy(STACK_FRAME());
    if (stamping == STAMP_NOW)
        cycles_fence();
    const uint64_t stamp = stamping == STAMP_NOW ? cycles_now() : producer.stamp;
    const uint32_t outer = producer.depth - (tag == TAG_END_RECORD);
    const uint64_t words = 2 + (uint64_t)record->value_count;
    const bool is_common = producer_can_write(words, stamp) && outer < producer.max_depth;
    if (__builtin_expect(is_common, 1)) {
        const struct ring_span ring = {producer.ring->words, producer.mask};
        const uint64_t head = producer.head;
        ring.words[head & ring.mask] = ring_word(tag, name, stamp);
        ring.words[(head + 1) & ring.mask] = ring_record_shape(record);
        for (unsigned i = 0; i < record->value_count; i++)
            ring.words[(head + 2 + i) & ring.mask] = (uint64_t)record->values[i];
        if (tag != TAG_RECORD)
            producer.depth = outer + (tag == TAG_BEGIN_RECORD);
        producer_publish(head + words, stamp);
    }
    producer_set_busy(0);
    return is_common;
}

static inline __attribute__((always_inline)) void producer_record(enum ring_tag tag, uint32_t name,
                                                                  const struct record *record,
                                                                  enum stamping stamping)
{
    if (!producer_try_record(tag, name, record, stamping))
        producer_emit(&(struct event){.tag = tag, .name = name, .record = record});
}

static inline void producer_heap_alloc(uint32_t heap, uint64_t address, uint64_t size,
                                       uint32_t stack)
{
    if (!producer_try_block(TAG_ALLOC, heap, address, size, stack))
        producer_emit(
            &(struct event){.tag = TAG_ALLOC, .name = heap, .operands = {address, size, stack}});
}

static inline void producer_alloc(uint64_t address, uint64_t size, uint32_t stack)
{
    producer.allocated += size;
    producer_heap_alloc(0, address, size, stack);
}

static inline void producer_free(uint32_t heap, uint64_t address)
{
    if (!producer_try_block(TAG_FREE, heap, address, 0, 0))
        producer_emit(&(struct event){.tag = TAG_FREE, .name = heap, .operands = {address}});
}

/* Samples are few, so they are followed through a pause, and what seems live after it is. */
static inline void producer_free_sample(uint32_t heap, uint64_t address)
{
    if (!producer_try_block(TAG_FREE, heap, address, 0, 0))
        producer_emit(&(struct event){
            .tag = TAG_FREE, .name = heap, .operands = {address}, .outlasts_pause = true});
}

#endif

#include "writer/core/producer.h"

#include "writer/core/lanes.h"
#include "writer/core/names.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

THREAD_LOCAL struct producer producer;

enum {
    /* Ordinary events leave this much free, so that a thread's exit always fits. */
    RESERVED_WORDS = 64,
    CELL_WORDS = 3,
    GAP_WORDS = 2 + GAP_DURATION,
    SIGNAL_FRAME_BYTES = 512, /* no kernel's is smaller */
};

static uint32_t lane_depth(void)
{
    return producer.beneath + producer.depth;
}

static uint32_t recorded_depth(void)
{
    return lane_depth() < MAX_DEPTH ? lane_depth() : MAX_DEPTH;
}

static void end_common_case(void)
{
    producer.span_limit = 0;
    producer.limit = 0;
}

/* After any change of the limit, the cells or the depth, other than by the common case. */
static void plan_spans(void)
{
    const bool can_nest = producer.cell_count == 0 && producer.depth < producer.max_depth;
    const uint64_t too_deep = can_nest ? producer.head + (producer.max_depth - producer.depth) : 0;
    producer.span_deadline = producer.stamp | COMMON_STAMP_MASK;
    producer.span_limit = too_deep < producer.limit ? too_deep : producer.limit;
}

static void set_depths(uint32_t beneath, uint32_t depth)
{
    producer.beneath = beneath;
    producer.depth = depth;
    producer.max_depth = beneath < MAX_DEPTH ? MAX_DEPTH - beneath : 0;
    plan_spans();
}

void producer_nest_in_fiber(bool has_run)
{
    producer_set_busy(STACK_FRAME());
    producer.has_run = has_run;
    producer.inherited_beneath = producer.inherited;
    producer.inherited = 0;
    set_depths(producer.depth, 0);
    producer_set_busy(0);
}

bool producer_nest_in_thread(void)
{
    producer_set_busy(STACK_FRAME());
    const bool has_run = producer.has_run;
    producer.has_run = false;
    producer.inherited = producer.inherited_beneath;
    set_depths(0, producer.beneath);
    producer_set_busy(0);
    return has_run;
}

static uint64_t event_words(const struct event *event)
{
    if (event->record != NULL)
        return 1 + ring_record_words(event->record);
    if (event->tag == TAG_ALLOC)
        return RING_ALLOC_WORDS;
    return event->tag == TAG_FREE ? RING_FREE_WORDS : 1;
}

/* Writes an event, but does not publish it. There must be room for a clock event before it too. */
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

static void put_event(const struct event *event, uint64_t stamp)
{
    stage_event(event, stamp);
    producer_publish(producer.head, stamp);
}

/* Turns the cells into events. A kill at any point leaves each count in exactly one of the two. */
static void empty_cells(uint64_t stamp)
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

static void put_record(const struct record *record, uint64_t stamp)
{
    put_event(&(struct event){.tag = TAG_RECORD, .record = record}, stamp);
}

static void put_gap(uint64_t events, uint32_t kept_depth, uint32_t depth, uint64_t stamp)
{
    const int64_t values[GAP_DURATION] = {
        [GAP_EVENTS] = (int64_t)events, [GAP_KEPT_DEPTH] = kept_depth, [GAP_DEPTH] = depth};
    put_record(&(struct record){.kind = RECORD_GAP, .values = values, .value_count = GAP_DURATION},
               stamp);
}

static bool has_gap(void)
{
    return producer.dropped > 0 || producer.has_skipped;
}

static uint64_t gap_events(void)
{
    return producer.dropped > 0 ? producer.dropped : (uint64_t)GAP_PAUSED;
}

static void close_gap(uint64_t stamp)
{
    if (has_gap())
        put_gap(gap_events(), producer.kept_depth, recorded_depth(), stamp);
    producer.dropped = 0;
    producer.has_skipped = false;
}

/* Shows the open gap's effect on the depth, where a kill cannot lose it. */
static inline void show_depths(struct ring_open_gap *gap)
{
    if (producer.kept_depth > recorded_depth())
        producer.kept_depth = recorded_depth();
    /* Relaxed: this thread alone stores to them, and the release in widen_gap() covers them. */
    atomic_store_explicit(&gap->kept_depth, producer.kept_depth, memory_order_relaxed);
    atomic_store_explicit(&gap->depth, recorded_depth(), memory_order_relaxed);
}

/* For an event that was dropped, or else skipped in a pause, after its effect on the depth. */
static void widen_gap(uint32_t depth_before, bool is_dropped)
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

static void note_gap(uint32_t depth_before)
{
    widen_gap(depth_before, true);
}

static void put_thread_record(enum record_kind kind, const int64_t *values, uint8_t value_count,
                              uint64_t stamp)
{
    char kernel_name[16] = "";
    struct record record = {.kind = (uint8_t)kind, .values = values, .value_count = value_count};
    if (kind == RECORD_THREAD_NAME) {
        record.text = names_lookup(NULL, producer.name, &record.text_size);
        if (record.text_size > MAX_THREAD_NAME)
            record.text_size = MAX_THREAD_NAME;
    } else {
        prctl(PR_GET_NAME, kernel_name);
        record.text = kernel_name;
        record.text_size = (uint32_t)strnlen(kernel_name, sizeof kernel_name);
    }
    put_record(&record, stamp);
}

/* The lane is at least half empty, and goes on from where its last thread left it. */
static void take_over(struct lane *lane)
{
    struct recording *recording = the_recording();
    struct ring_lane *ring = lane->ring;
    producer.lane = lane;
    producer.ring = ring;
    producer.mask = lane->capacity - 1;
    producer.head = atomic_load(&ring->head);
    producer.stamp = UINT64_MAX; /* forces a clock event */
    atomic_store(&ring->wait.start, 0);
    producer.next_wake = (producer.head | (lane->capacity / 4 - 1)) + 1;
    if (producer.head == 0)
        producer.next_wake = LANE_BUSY_WORDS;

    const uint64_t now = stamp_now(producer.uses_cycles);
    if (atomic_load(&ring->gap.position) == producer.head && atomic_load(&ring->gap.events) > 0)
        put_gap(atomic_load(&ring->gap.events), atomic_load(&ring->gap.kept_depth),
                atomic_load(&ring->gap.depth), now);
    producer.cell_count = (uint32_t)ring_cells_in_use(ring);
    empty_cells(now);
    producer.cell_epoch++;
    const int64_t values[] = {
        [THREAD_SERIAL] = atomic_fetch_add(&recording->last_thread_serial, 1) + 1,
        [THREAD_TID] = gettid(),
    };
    put_thread_record(RECORD_THREAD_START, values, 2, now);
    if (producer.name != 0)
        put_thread_record(RECORD_THREAD_NAME, NULL, 0, now);
    recording_hooks.thread_joins();
    if (producer.has_exited)
        atomic_store(&lane->exiting, true);
}

void producer_leave(void)
{
    if (producer.lane != NULL)
        lanes_give_up(producer.lane);
    end_common_case();
    producer.lane = NULL;
    producer.ring = NULL;
    producer.generation = 0;
    producer.inherited += producer.depth;
    producer.inherited_beneath += producer.beneath - producer.has_run;
    producer.has_run = false;
    set_depths(0, 0);
    producer.dropped = 0;
    producer.has_skipped = false;
    producer.cell_count = 0;
    producer.cell_epoch++;
    producer.retry_second = 0;
}

void producer_forget_after_fork(void)
{
    producer.lane = NULL;
    producer_leave();
}

/* With signals held back, since a handler that left by longjmp would leave this half done. */
static void get_lane(uint32_t generation)
{
    sigset_t before;
    block_outside_signals(&before);
    struct lane *lane = lanes_claim(generation);
    if (lane != NULL)
        take_over(lane);
    else
        producer.retry_second = atomic_load(&the_control()->seconds) + 2;
    restore_signals(&before);
}

/* False if nothing is being recorded. The thread may still be without a ring. */
static bool attach(void)
{
    struct recording *recording = the_recording();
    uint32_t generation = current_generation();
    if (generation == 0 && PASSTRACE_RECORDING() && recording_hooks.start_if_forked != NULL)
        generation = recording_hooks.start_if_forked();
    if (producer.generation != generation) {
        producer_leave();
        producer.generation = generation;
        producer.uses_cycles = atomic_load(&recording->uses_cycles);
    }
    if (generation == 0)
        return false;
    follow_tuning();
    /* A lane in the name of a child of vfork would go with it, and leave the parent relying on it.
     */
    if (producer.ring == NULL && producer.retry_second <= atomic_load(&the_control()->seconds) &&
        recording_is_ours())
        get_lane(generation);
    return true;
}

static uint64_t free_words(void)
{
    /* Acquire: pairs with the release store in lane_release(). */
    const uint64_t tail = atomic_load_explicit(&producer.ring->tail, memory_order_acquire);
    const uint64_t used = producer.head - tail;
    return used <= producer.mask ? producer.mask + 1 - used : 0;
}

bool producer_has_room(void)
{
    return producer.ring != NULL && producer.generation == current_generation() &&
           free_words() >= (uint64_t)2 * RESERVED_WORDS;
}

static bool find_room(uint64_t words)
{
    struct recording *recording = the_recording();
    if (producer.ring == NULL)
        return false;
    if (free_words() >= words)
        return true;
    for (int64_t waited = 0; atomic_load(&recording->blocks_when_full);) {
        const uint32_t count = bell_count(&the_control()->progress);
        if (current_generation() != producer.generation)
            return false;
        if (free_words() >= words)
            return true;
        /* The host has written over the tail, which may never move again. */
        if (producer.head - atomic_load(&producer.ring->tail) > producer.mask + 1)
            return false;
        bell_ring(&the_control()->work);
        if (!await_drain(count, &waited))
            return false;
    }
    return false;
}

/* Wakes the drain at each quarter of the ring, so that an idle drain need not poll. */
static void plan_ahead(void)
{
    if (producer.head >= producer.next_wake) {
        producer.next_wake = (producer.head | producer.mask / 4) + 1;
        bell_ring(&the_control()->work);
    }
    const uint64_t room = free_words();
    const uint64_t end = producer.head + (room > RESERVED_WORDS ? room - RESERVED_WORDS : 0);
    if (drain_is_gone() || current_pause() != PAUSE_NONE)
        end_common_case(); /* until an event comes that may replace it, or the resume */
    else if (producer.uses_cycles)
        producer.limit = end < producer.next_wake ? end : producer.next_wake;
}

static bool opens(const struct event *event)
{
    return event->tag == TAG_BEGIN || event->tag == TAG_BEGIN_RECORD;
}

static bool closes(const struct event *event)
{
    return event->tag == TAG_END || event->tag == TAG_END_RECORD;
}

/* True for a begin, an end or an argument that has no place in the trace. */
static bool is_out_of_range(const struct event *event)
{
    if (closes(event) && producer.depth == 0) {
        if (producer.inherited > 0)
            producer.inherited--;
        else if (!atomic_load(&the_recording()->has_started_paused))
            count_loss(LOSS_UNMATCHED_END, 1);
        return true;
    }
    if (closes(event) && lane_depth() > MAX_DEPTH) {
        producer.depth--;
        return true;
    }
    if (opens(event) && lane_depth() >= MAX_DEPTH) {
        producer.depth++;
        count_loss(LOSS_TOO_DEEP, 1);
        return true;
    }
    return lane_depth() > MAX_DEPTH && event->record != NULL &&
           event->record->kind == RECORD_SPAN_ARG;
}

static void write_or_drop(const struct event *event)
{
    const bool is_exit = event->record != NULL && event->record->kind == RECORD_THREAD_EXIT;
    const bool changes_span = opens(event) || closes(event);
    const uint64_t most = event_words(event) + GAP_WORDS + (uint64_t)2 * RING_CLOCK_WORDS +
                          (changes_span ? CELL_WORDS * producer.cell_count : 0);
    const uint32_t depth_before = recorded_depth();
    const bool has_room = find_room(is_exit ? most : most + RESERVED_WORDS);
    if (has_room) {
        if (event->tag == TAG_ALLOC || event->tag == TAG_FREE || event->tag == TAG_RECORD)
            cycles_fence(); /* see producer_try_block() */
        const uint64_t stamp = event->stamp != 0 ? event->stamp : stamp_now(producer.uses_cycles);
        close_gap(stamp);
        if (changes_span)
            empty_cells(stamp);
        put_event(event, stamp);
        plan_ahead();
    }
    producer.depth += opens(event);
    producer.depth -= closes(event);
    if (!has_room && !is_exit)
        note_gap(depth_before);
}

/* What says who a thread is, and how it ends, is of no stretch of time. */
static bool is_paused_for(const struct event *event)
{
    const uint8_t kind = event->record != NULL ? event->record->kind : RECORD_NONE;
    return current_pause() != PAUSE_NONE && !event->outlasts_pause && kind != RECORD_THREAD_NAME &&
           kind != RECORD_THREAD_EXIT && kind != RECORD_CORE_TIMES;
}

static void skip(const struct event *event)
{
    const uint32_t depth_before = recorded_depth();
    end_common_case();
    producer.depth += opens(event);
    producer.depth -= closes(event);
    if (opens(event) || closes(event))
        widen_gap(depth_before, false);
}

/* The common case of skip(). */
static inline bool try_to_skip_span(enum ring_tag tag)
{
    const uint32_t outer = tag == TAG_BEGIN ? producer.depth : producer.depth - 1;
    if (!producer.has_skipped || producer.busy != 0 || outer >= producer.max_depth ||
        current_pause() != PAUSE_MIDWAY || producer.generation != current_generation() ||
        producer.ring == NULL || tuning_has_changed())
        return false;
    producer_set_busy(STACK_FRAME());
    producer.depth = tag == TAG_BEGIN ? outer + 1 : outer;
    show_depths(&producer.ring->gap);
    producer_set_busy(0);
    return true;
}

/* A handler that left by longjmp never lets the event that it interrupted finish. Its frame is
 * then no longer above ours, as it would be were we in that handler. */
static bool busy_event_was_abandoned(uintptr_t frame)
{
    stack_t alternate = {0};
    return frame + SIGNAL_FRAME_BYTES > producer.busy && sigaltstack(NULL, &alternate) == 0 &&
           (alternate.ss_flags & SS_ONSTACK) == 0;
}

/* Whatever half of the abandoned event was done, a gap record puts the nesting right. */
static void recover_from_abandoned_event(void)
{
    if (producer.ring == NULL || producer.generation != current_generation())
        return;
    producer.head = atomic_load(&producer.ring->head);
    producer.stamp = UINT64_MAX;
    producer.cell_count = (uint32_t)ring_cells_in_use(producer.ring);
    if (producer.cell_count == 0)
        producer.cell_epoch++;
    atomic_store(&producer.ring->cell_count, producer.cell_count);
    atomic_store(&producer.ring->cells_emptied_at, 0);
    note_gap(recorded_depth());
}

static bool enter(uintptr_t frame)
{
    const bool was_busy = producer.busy != 0;
    if (was_busy && !busy_event_was_abandoned(frame))
        return false;
    producer_set_busy(frame);
    if (was_busy)
        recover_from_abandoned_event();
    return true;
}

/* Where the host has just called malloc, or is in no signal handler, which would block a signal. */
static bool may_start_a_thread(const struct event *event)
{
    const bool is_sample = event->record != NULL && event->record->kind == RECORD_SAMPLE;
    if ((event->tag == TAG_ALLOC || is_sample) && event->name == 0 && atomic_load(&records_malloc))
        return inside_writer;
    sigset_t blocked;
    sigemptyset(&blocked);
    return opens(event) && pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 &&
           sigisemptyset(&blocked);
}

void producer_emit(const struct event *event)
{
    const int saved_errno = errno;
    if (enter(STACK_FRAME())) {
        const bool is_recording = attach();
        const bool is_paused = is_recording && is_paused_for(event);
        if (!is_recording || (is_paused && current_pause() == PAUSE_FROM_START))
            producer.inherited -= closes(event) && producer.inherited > 0;
        else if (!is_out_of_range(event))
            (is_paused ? skip : write_or_drop)(event);
        plan_spans();
        producer_set_busy(0);
        if (is_recording && drain_is_gone() && may_start_a_thread(event))
            recording_hooks.replace_collector();
    } else {
        count_loss(LOSS_INTERRUPTED, 1);
    }
    errno = saved_errno;
}

void producer_emit_plain(enum ring_tag tag, uint32_t name)
{
    if (!try_to_skip_span(tag))
        producer_emit(&(struct event){.tag = tag, .name = name});
}

void producer_join(void)
{
    const int saved_errno = errno;
    if (enter(STACK_FRAME())) {
        attach();
        producer_set_busy(0);
    }
    errno = saved_errno;
}

static _Atomic int64_t *fill_cell(enum record_kind kind, uint32_t name, int64_t value)
{
    if (producer.ring == NULL || producer.cell_count == RING_MAX_CELLS) {
        count_loss(LOSS_NO_RING, 1);
        return NULL;
    }
    producer.span_limit = 0;
    struct ring_cell *cell = &lane_cells(producer.lane)[producer.cell_count];
    atomic_store_explicit(&cell->value, value, memory_order_relaxed);
    atomic_store_explicit(&cell->name, name, memory_order_relaxed);
    atomic_store_explicit(&cell->kind, kind, memory_order_relaxed);
    /* Release: pairs with ring_cells_in_use(), and covers the stores above. */
    atomic_store_explicit(&producer.ring->cell_count, ++producer.cell_count, memory_order_release);
    return &cell->value;
}

_Atomic int64_t *producer_take_cell(enum record_kind kind, uint32_t name, int64_t value)
{
    const int saved_errno = errno;
    _Atomic int64_t *cell = NULL;
    if (enter(STACK_FRAME())) {
        cell = attach() ? fill_cell(kind, name, value) : NULL;
        producer_set_busy(0);
    } else {
        count_loss(LOSS_INTERRUPTED, 1);
    }
    errno = saved_errno;
    return cell;
}

void record_set_text(struct record *record, const char *text)
{
    record->text = text != NULL ? text : "";
    record->text_size = (uint32_t)strnlen(record->text, RECORD_MAX_TEXT);
    record->cut = record->text[record->text_size] != '\0';
    if (record->cut)
        count_loss(LOSS_TEXT_CUT, 1);
}

void producer_name_thread(uint32_t name)
{
    producer.name = name;
    if (producer.ring == NULL || producer.generation != current_generation()) {
        producer_join();
        return;
    }
    struct record record = {.kind = RECORD_THREAD_NAME};
    record.text = names_lookup(NULL, name, &record.text_size);
    producer_emit(&(struct event){.tag = TAG_RECORD, .record = &record});
}

void producer_thread_exits(void)
{
    producer.has_exited = true;
    if (producer.lane == NULL || producer.generation != current_generation())
        return;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    const struct record record = {.kind = RECORD_THREAD_EXIT,
                                  .text = name,
                                  .text_size = (uint32_t)strnlen(name, sizeof name)};
    producer_emit(&(struct event){.tag = TAG_RECORD, .record = &record});
    if (producer.lane != NULL)
        atomic_store(&producer.lane->exiting, true);
}

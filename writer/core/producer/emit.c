/* Every event that is not the common case: it is written, skipped, or dropped and counted. */
#include "writer/core/producer.h"

#include "writer/core/names.h"
#include "writer/core/producer/gaps.h"
#include "writer/core/producer/joining.h"
#include "writer/core/producer/staging.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    /* Ordinary events leave this much free, so that a thread's exit always fits. */
    RESERVED_WORDS = 64,
    CELL_WORDS = 3,
    SIGNAL_FRAME_BYTES = 512, /* no kernel's is smaller */
};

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
        gap_close(stamp);
        if (changes_span)
            producer_empty_cells(stamp);
        producer_put_event(event, stamp);
        plan_ahead();
    }
    producer.depth += opens(event);
    producer.depth -= closes(event);
    if (!has_room && !is_exit)
        gap_widen(depth_before, true);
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
        gap_widen(depth_before, false);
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
    gap_widen(recorded_depth(), true);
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
        const bool is_recording = producer_attach();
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
        producer_attach();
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
        cell = producer_attach() ? fill_cell(kind, name, value) : NULL;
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

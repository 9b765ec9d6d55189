#include "writer/core/producer/joining.h"

#include "writer/core/lanes.h"
#include "writer/core/names.h"
#include "writer/core/producer/gaps.h"
#include "writer/core/producer/staging.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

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
    producer_put_record(&record, stamp);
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
        gap_put(atomic_load(&ring->gap.events), atomic_load(&ring->gap.kept_depth),
                atomic_load(&ring->gap.depth), now);
    producer.cell_count = (uint32_t)ring_cells_in_use(ring);
    producer_empty_cells(now);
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
    producer_set_depths(0, 0);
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

bool producer_attach(void)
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

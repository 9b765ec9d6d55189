#include "writer/requests/fibers.h"

#include "writer/core/producer.h"
#include "writer/profile/shelved_frames.h"
#include "writer/requests/parked.h"

#include <errno.h>

static THREAD_LOCAL uint64_t running;
static THREAD_LOCAL bool run_was_lost;

static const struct record without_values = {.kind = RECORD_FIBER};

static void leave(void)
{
    const struct parked_fiber fiber = {
        .generation = producer.generation,
        .depth = producer.depth,
        .inherited = producer.inherited,
        .was_lost = run_was_lost || !producer.has_run,
        .frames = frames_leave_fiber(),
    };
    for (uint32_t left = fiber.depth; left > 0 && producer.depth > 0; left--)
        producer_record(TAG_END_RECORD, 0, &without_values, STAMP_OF_LAST);
    if (producer_nest_in_thread())
        producer_record(TAG_END_RECORD, 0, &without_values, STAMP_NOW);
    /* Without room its spans are forgotten, and their ends are counted as unmatched. */
    if ((fiber.depth + fiber.inherited > 0 || fiber.frames != NULL) && !parked_put(running, &fiber))
        frames_discard(fiber.frames);
}

static void enter(uint64_t id)
{
    const struct parked_fiber fiber = parked_take(id);
    const uint32_t resumed = fiber.generation == current_generation() ? fiber.depth : 0;
    const int64_t values[FIBER_VALUE_COUNT] = {
        [FIBER_ID] = (int64_t)id, [FIBER_KNOWN_SPANS] = fiber.was_lost ? 0 : resumed};
    const struct record record = {
        .kind = RECORD_FIBER, .values = values, .value_count = FIBER_VALUE_COUNT};
    const uint32_t outer = producer_depth();
    const uint64_t head = producer.head;
    if (PASSTRACE_RECORDING())
        producer_record(TAG_BEGIN_RECORD, 0, &record, STAMP_NOW);
    run_was_lost = producer.head == head || producer.dropped > 0;
    producer_nest_in_fiber(producer_depth() > outer);
    for (uint32_t left = resumed; left > 0 && producer.has_run; left--)
        producer_record(TAG_BEGIN_RECORD, NAME_LOST, &without_values, STAMP_OF_LAST);
    producer.inherited = fiber.inherited + fiber.depth - producer.depth;
    frames_enter_fiber(fiber.frames);
}

void fiber_switch(uint64_t id)
{
    if (id == running)
        return;
    const int saved_errno = errno;
    if (producer.generation != current_generation())
        producer_join();
    if (running != 0)
        leave();
    running = id;
    if (id != 0)
        enter(id);
    errno = saved_errno;
}

#include "format/encode/plain_run.h"

#include "format/encode/plain_batch.h"

/* The events from `from` to `to`. Returns where it stopped. A function of its own, so that the loop
 * has all the registers. */
static __attribute__((noinline)) uint64_t
take_singly(struct plain_run *run, const struct plain_ops *known, uint64_t from, uint64_t to)
{
    /* Counting up to 0 from the ends saves a register and a comparison. */
    const uint64_t *words = run->words + to;
    uint8_t *ops = run->ops + to;
    uint8_t *times = run->times + to;
    uint64_t last = run->stamp;
    uint64_t fraction = run->fraction;
    int32_t above_lowest = (int32_t)run->above_lowest;
    int64_t at = (int64_t)from - (int64_t)to;
    for (; at != 0; at++) {
        const uint64_t word = __atomic_load_n(&words[at], __ATOMIC_RELAXED); /* see ring_load() */
        __builtin_prefetch(&words[at] + PREFETCHED_WORDS);
        const uint8_t op = plain_op(known, word);
        if (op == NO_PLAIN_OP)
            break;
        ops[at] = op;
        const uint64_t stamp = word >> RING_STAMP_SHIFT;
        if (stamp - last > run->max_step || stamp >= run->stop)
            break;
        above_lowest += 2 * (int32_t)(word & TAG_BEGIN) - 1;
        if (__builtin_expect(above_lowest < 0, 0)) {
            above_lowest = 0;
            if (run->lowest == 0)
                break;
            run->lowest--;
        }
        fraction += (stamp - last) * run->rate;
        times[at] = (uint8_t)(fraction >> CLOCK_RATE_BITS);
        fraction &= CLOCK_FRACTION_MASK;
        last = stamp;
    }
    run->stamp = last;
    run->fraction = fraction;
    run->above_lowest = (uint32_t)above_lowest;
    return to + (uint64_t)at;
}

/* Batches are tried only after as many events in a row were plain, so short runs never pay for one.
 */
uint64_t plain_run_take(struct plain_run *run, const struct plain_ops *known, uint64_t count)
{
    for (uint64_t done = 0;; done = plain_batches_take(run, known, done, count)) {
        const uint64_t goal = count - done < PLAIN_BATCH ? count : done + PLAIN_BATCH;
        done = take_singly(run, known, done, goal);
        if (done < goal || done == count)
            return done;
    }
}

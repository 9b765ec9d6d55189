#include "writer/stacks/samples.h"

#include "format/buffer.h"
#include "writer/core/producer.h"
#include "writer/core/regions.h"
#include "writer/profile/heaps.h"
#include "writer/stacks/table.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_RETIRED = 1 << 16 /* about what a full ring can release */
};

struct entry {
    struct sampled_block block;
    uint32_t next;  /* in its slot, or among the unused */
    uint64_t freed; /* a stamp */
};

_Atomic uint64_t sample_filter[(1 << SAMPLE_SLOT_BITS) / 8 / 64];
static uint32_t *slots; /* mapped for the first sample */

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct buffer entries; /* numbered from 1 */
static struct {
    uint32_t first, last, count;
} unused;               /* a queue */
static bool are_shared; /* with the drain */

static struct entry *entry_at(uint32_t number)
{
    return (struct entry *)entries.bytes + (number - 1);
}

static uint32_t entry_count(void)
{
    return (uint32_t)(entries.size / sizeof(struct entry));
}

static void set_slot(uint32_t slot, uint32_t number)
{
    static const uint32_t empty[8];
    const uint32_t bit = slot / 8;
    /* The bit first, so that forget_all() finds the slot even after a fork in between. */
    atomic_fetch_or(&sample_filter[bit / 64], (uint64_t)1 << bit % 64);
    slots[slot] = number;
    if (memcmp(&slots[(size_t)bit * 8], empty, sizeof empty) == 0)
        atomic_fetch_and(&sample_filter[bit / 64], ~((uint64_t)1 << bit % 64));
}

static void forget_all(void)
{
    for (size_t word = 0; slots != NULL && word < sizeof sample_filter / sizeof sample_filter[0];
         word++) {
        for (uint64_t bits = atomic_load(&sample_filter[word]); bits != 0; bits &= bits - 1)
            memset(&slots[(word * 64 + (size_t)__builtin_ctzll(bits)) * 8], 0, 8 * sizeof slots[0]);
        atomic_store(&sample_filter[word], 0);
    }
    entries.size = 0;
    unused.count = 0;
}

/* NULL if the ring file has no room for it. */
static struct shared_sample *shared_entry(uint32_t number)
{
    uint64_t index = number - 1;
    uint32_t segment = 0;
    for (; index >= segment_samples(segment); segment++)
        index -= segment_samples(segment);
    struct shared_sample *shared = regions_segment(REGION_SAMPLES, segment);
    return shared != NULL ? shared + index : NULL;
}

static bool is_sharing(void)
{
    return are_shared && current_generation() != 0;
}

static uint64_t event_stamp(void)
{
    return stamp_now(atomic_load(&the_recording()->uses_cycles));
}

/* Copies an entry to the ring file. */
static void share(uint32_t number, const struct sampled_block *block)
{
    if (!is_sharing())
        return;
    struct shared_sample *shared = shared_entry(number);
    if (shared == NULL) {
        count_loss(LOSS_NO_RING, 1);
        return;
    }
    /* Sequentially consistent: pairs with read_sample() of writer/drain/output.c. */
    if (atomic_load(&shared->version) % 2 != 0)
        atomic_fetch_add(&shared->version, 1);
    for (int i = 0; i < SAMPLE_VALUE_COUNT; i++)
        atomic_store(&shared->values[i], block->values[i]);
    atomic_store(&shared->heap, block->heap);
    atomic_store(&shared->made, event_stamp());
    atomic_store(&shared->freed, UINT64_MAX);
    atomic_fetch_add(&shared->version, 1);
}

static void retire(uint32_t number)
{
    struct shared_sample *shared = is_sharing() ? shared_entry(number) : NULL;
    *entry_at(number) = (struct entry){.freed = shared != NULL ? event_stamp() : 0};
    if (shared != NULL)
        atomic_store(&shared->freed, entry_at(number)->freed);
    *(unused.count++ > 0 ? &entry_at(unused.last)->next : &unused.first) = number;
    unused.last = number;
}

/* Until the drain has passed its release, the next file must still list it. */
static bool can_reuse(void)
{
    return unused.count > 0 &&
           (!is_sharing() || unused.count > MOST_RETIRED ||
            entry_at(unused.first)->freed <= atomic_load(&the_control()->latest_stamp));
}

static bool remember(const struct sampled_block *block)
{
    if (pthread_mutex_lock(&lock) != 0)
        return false;
    if (slots == NULL)
        slots = pages_map(sizeof *slots << SAMPLE_SLOT_BITS);
    uint32_t number = 0;
    if (can_reuse()) {
        number = unused.first;
        unused.first = entry_at(number)->next;
        unused.count--;
    } else if (slots != NULL && buffer_reserve(&entries, sizeof(struct entry))) {
        entries.size += sizeof(struct entry);
        number = entry_count();
    }
    if (number != 0) {
        const uint32_t slot = sample_slot_number((uint64_t)block->values[SAMPLE_ADDRESS]);
        *entry_at(number) = (struct entry){*block, slots[slot], 0};
        set_slot(slot, number);
        share(number, block);
    }
    pthread_mutex_unlock(&lock);
    return number != 0;
}

void sample_put_back(const struct sampled_block *block)
{
    remember(block);
}

/* Remembered first: a file that begins in between then lists the block and has its event too,
 * which a reader can tell, rather than neither. */
void sample_record(uint32_t heap, uint64_t address, uint64_t bytes, uint64_t objects,
                   uint32_t stack)
{
    const struct sampled_block block = {heap,
                                        {[SAMPLE_ADDRESS] = (int64_t)address,
                                         [SAMPLE_BYTES] = (int64_t)bytes,
                                         [SAMPLE_OBJECTS] = (int64_t)objects,
                                         [SAMPLE_STACK] = stack}};
    const struct record record = {
        .kind = RECORD_SAMPLE, .values = block.values, .value_count = SAMPLE_VALUE_COUNT};
    follow_tuning();
    if (current_pause() != PAUSE_NONE)
        return;
    if (address == 0 || remember(&block))
        producer_emit(&(struct event){.tag = TAG_RECORD, .name = heap, .record = &record});
    else
        count_loss(LOSS_NO_RING, 1);
}

bool sample_take(uint32_t heap, uint64_t address, struct sampled_block *block)
{
    if (!may_be_sampled(address) || pthread_mutex_lock(&lock) != 0)
        return false;
    struct entry *before = NULL;
    uint32_t number = slots[sample_slot_number(address)];
    for (; number != 0; number = before->next) {
        struct entry *entry = entry_at(number);
        if (entry->block.heap == heap && (uint64_t)entry->block.values[SAMPLE_ADDRESS] == address) {
            if (before != NULL)
                before->next = entry->next;
            else
                set_slot(sample_slot_number(address), entry->next);
            *block = entry->block;
            retire(number);
            break;
        }
        before = entry;
    }
    pthread_mutex_unlock(&lock);
    return number != 0;
}

/* The blocks' stacks were of the last recording. */
void samples_begin(void)
{
    pthread_mutex_lock(&lock);
    forget_all();
    are_shared = true;
    pthread_mutex_unlock(&lock);
}

void samples_end(void)
{
    const bool is_locked = pthread_mutex_lock(&lock) == 0;
    are_shared = false;
    if (is_locked)
        pthread_mutex_unlock(&lock);
}

/* Another thread may have been in the middle of anything. */
void samples_forget_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    forget_all();
    entries = (struct buffer){0};
    are_shared = false;
}

void heap_sample(passtrace_heap heap, const passtrace_sample *sample)
{
    if (sample == NULL || sample->size < sizeof *sample || !PASSTRACE_RECORDING())
        return;
    const int saved_errno = errno;
    producer_join(); /* a forked child's recording, and so its stacks, begin here */
    uint32_t frames[MAX_STACK_FRAMES];
    const uint32_t count =
        sample->frame_count < MAX_STACK_FRAMES ? (uint32_t)sample->frame_count : MAX_STACK_FRAMES;
    for (uint32_t i = 0; i < count; i++)
        frames[i] = frame_of_source(&sample->frames[i]);
    uint32_t stack = stack_extend(0, frames, count, NULL);
    if (stack == 0 && count > 0)
        stack = stack_of_innermost(frames, count);
    sample_record(heap_name(heap), (uintptr_t)sample->address, sample->bytes, sample->objects,
                  stack);
    errno = saved_errno;
}

void heap_sample_free(passtrace_heap heap, const void *address)
{
    struct sampled_block block;
    if (sample_take(heap_name(heap), (uintptr_t)address, &block))
        producer_free_sample(heap_name(heap), (uintptr_t)address);
}

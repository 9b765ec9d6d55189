#include "analyzer/readers/chrome/sorter.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"

#include <errno.h>
#include <unistd.h>

enum {
    RUN_BYTES = 1 << 20,
    KEPT_BYTES = 16 << 20,   /* of runs that stay in memory */
    WINDOW_BYTES = 12 << 20, /* shared among the runs on disk */
    LEAST_WINDOW = 512,
    LARGEST_WINDOW = 64 << 10,
};

/* A window on sorted records, the rest of which are on disk. */
struct run {
    byte_array window;
    size_t at;
    uint64_t disk_at;
    uint64_t disk_end;
};

struct sorter {
    enum event_order order;
    byte_array unsorted;
    ARRAY(struct run) added;
    ARRAY(size_t) section_ends; /* in `added` */
    size_t section;
    ARRAY(struct run) runs; /* moved from there for the merge: a heap by their first events */
    int64_t second_time;    /* none of them but the first has an earlier event */
    size_t kept_bytes;
    size_t window_size; /* 0 until the merge */
    int descriptor;
    uint64_t disk_size;
    char *failure;
};

static inline int64_t time_key(const struct event *event, enum event_order order)
{
    return order == ORDER_FOR_PAIRING && (event->flags & EVENT_INCLUDE) != 0 ? INT64_MIN
                                                                             : event->ts;
}

static inline bool precedes(const struct event *left, const struct event *right,
                            enum event_order order)
{
    if (time_key(left, order) != time_key(right, order))
        return time_key(left, order) < time_key(right, order);
    const int threads = order != ORDER_FOR_PAIRING ? event_compare_threads(left, right) : 0;
    if (threads != 0)
        return threads < 0;
    if (order == ORDER_LONGER_FIRST && left->dur != right->dur)
        return left->dur > right->dur;
    return left->offset < right->offset;
}

/* Traces are nearly sorted, so this moves only the part where the halves interleave. */
static void merge_halves(const struct event **events, size_t middle, size_t count,
                         const struct event **spare, enum event_order order)
{
    size_t to = middle;
    while (to > 0 && precedes(events[middle], events[to - 1], order))
        to--;
    const size_t moved = middle - to;
    for (size_t index = 0; index < moved; index++)
        spare[index] = events[to + index];
    for (size_t left = 0, right = middle; left < moved;)
        events[to++] = right < count && precedes(events[right], spare[left], order)
                           ? events[right++]
                           : spare[left++];
}

void events_sort(byte_array *records, enum event_order order)
{
    if (records->count == 0)
        return;
    const size_t most = records->count / sizeof(struct event);
    const struct event **events =
        (const struct event **)memory_resize(NULL, 2 * most, sizeof(const struct event *));
    size_t count = 0;
    for (size_t at = 0; at < records->count; at += event_size(events[count++]))
        events[count] = (const struct event *)(records->items + at);
    for (size_t width = 1; width < count; width *= 2)
        for (size_t at = 0; at + width < count; at += 2 * width)
            merge_halves(events + at, width, count - at < 2 * width ? count - at : 2 * width,
                         events + most, order);
    byte_array sorted = {memory_resize(NULL, records->count, 1), 0, records->count};
    for (size_t index = 0; index < count; index++)
        bytes_append(&sorted, events[index], event_size(events[index]));
    free((void *)events);
    ARRAY_FREE(records);
    *records = sorted;
}

struct sorter *sorter_create(enum event_order order)
{
    struct sorter *sorter = memory_zeroed(1, sizeof *sorter);
    sorter->order = order;
    sorter->descriptor = -1;
    return sorter;
}

static bool disk_failed(struct sorter *sorter, int code)
{
    if (sorter->failure == NULL)
        sorter->failure =
            memory_format("cannot sort events in %s: %s", scratch_directory(), strerror(code));
    return false;
}

static bool spill(struct sorter *sorter, const byte_array *records)
{
    struct error error;
    if (sorter->failure == NULL && sorter->descriptor < 0) {
        sorter->descriptor = scratch_open(&error);
        if (sorter->descriptor < 0)
            sorter->failure = memory_format("cannot sort events: %s", error.message);
    }
    for (size_t done = 0; done < records->count && sorter->failure == NULL;) {
        const ssize_t size =
            write(sorter->descriptor, records->items + done, records->count - done);
        if (size < 0)
            return disk_failed(sorter, errno);
        done += (size_t)size;
    }
    return sorter->failure == NULL;
}

void sorter_add_run(struct sorter *sorter, byte_array *records)
{
    if (records->count > 0 && sorter->kept_bytes + records->count <= KEPT_BYTES) {
        sorter->kept_bytes += records->count;
        ARRAY_PUSH(&sorter->added, (struct run){.window = *records});
        *records = (byte_array){0};
    } else if (records->count > 0 && spill(sorter, records)) {
        const uint64_t start = sorter->disk_size;
        sorter->disk_size += records->count;
        ARRAY_PUSH(&sorter->added, (struct run){.disk_at = start, .disk_end = sorter->disk_size});
    }
    ARRAY_FREE(records);
}

static void close_run(struct sorter *sorter)
{
    events_sort(&sorter->unsorted, sorter->order);
    sorter_add_run(sorter, &sorter->unsorted);
}

void sorter_add(struct sorter *sorter, const struct event *head,
                const struct slice texts[TEXT_COUNT])
{
    event_append(&sorter->unsorted, head, texts);
    if (sorter->unsorted.count >= RUN_BYTES)
        close_run(sorter);
}

static inline const struct event *first_of(const struct run *run)
{
    return (const struct event *)(run->window.items + run->at);
}

/* Reads on until the window has `needed` bytes. */
static bool slide_window(struct sorter *sorter, struct run *run, size_t needed)
{
    if (run->disk_at == run->disk_end)
        return false;
    run->disk_at -= run->window.count - run->at;
    size_t size = needed > sorter->window_size ? needed : sorter->window_size;
    size = size < run->disk_end - run->disk_at ? size : (size_t)(run->disk_end - run->disk_at);
    run->window = (byte_array){memory_resize(run->window.items, size, 1), size, size};
    run->at = 0;
    const ssize_t got = pread(sorter->descriptor, run->window.items, size, (off_t)run->disk_at);
    run->disk_at += size;
    return got == (ssize_t)size || disk_failed(sorter, got < 0 ? errno : EIO);
}

static inline bool has_event(struct sorter *sorter, struct run *run)
{
    if (run->window.count - run->at < sizeof(struct event) &&
        !slide_window(sorter, run, sizeof(struct event)))
        return false;
    const size_t size = event_size(first_of(run));
    return run->window.count - run->at >= size || slide_window(sorter, run, size);
}

static void sift_down(struct sorter *sorter, size_t parent)
{
    struct run *runs = sorter->runs.items;
    for (size_t child = 2 * parent + 1; child < sorter->runs.count; child = 2 * parent + 1) {
        child += child + 1 < sorter->runs.count &&
                 precedes(first_of(&runs[child + 1]), first_of(&runs[child]), sorter->order);
        if (!precedes(first_of(&runs[child]), first_of(&runs[parent]), sorter->order))
            return;
        const struct run lowered = runs[parent];
        runs[parent] = runs[child];
        runs[child] = lowered;
        parent = child;
    }
}

static void note_second_time(struct sorter *sorter)
{
    sorter->second_time = INT64_MAX;
    for (size_t child = 1; child <= 2 && child < sorter->runs.count; child++) {
        const int64_t time = time_key(first_of(&sorter->runs.items[child]), sorter->order);
        sorter->second_time = time < sorter->second_time ? time : sorter->second_time;
    }
}

static void drop_if_empty(struct sorter *sorter, struct run *run)
{
    if (has_event(sorter, run))
        return;
    ARRAY_FREE(&run->window);
    *run = sorter->runs.items[--sorter->runs.count];
}

void sorter_end_section(struct sorter *sorter)
{
    close_run(sorter);
    ARRAY_PUSH(&sorter->section_ends, sorter->added.count);
}

static void drop_runs(struct sorter *sorter)
{
    for (; sorter->runs.count > 0; sorter->runs.count--)
        ARRAY_FREE(&ARRAY_LAST(&sorter->runs)->window);
}

void sorter_next_section(struct sorter *sorter)
{
    drop_runs(sorter);
    sorter->section++;
    sorter->window_size = 0;
}

static void start_merge(struct sorter *sorter)
{
    if (sorter->section == sorter->section_ends.count)
        sorter_end_section(sorter);
    const size_t *end = &sorter->section_ends.items[sorter->section];
    for (size_t index = sorter->section > 0 ? end[-1] : 0; index < *end; index++) {
        ARRAY_PUSH(&sorter->runs, sorter->added.items[index]);
        sorter->added.items[index] = (struct run){0};
    }
    const size_t share = WINDOW_BYTES / (sorter->runs.count + 1) + LEAST_WINDOW;
    sorter->window_size = share < LARGEST_WINDOW ? share : LARGEST_WINDOW;
    for (size_t index = sorter->runs.count; index-- > 0;)
        drop_if_empty(sorter, &sorter->runs.items[index]);
    for (size_t index = sorter->runs.count; index-- > 0;)
        sift_down(sorter, index);
}

static __attribute__((noinline)) const struct event *choose_run(struct sorter *sorter)
{
    if (sorter->window_size == 0) {
        start_merge(sorter);
    } else if (sorter->runs.count > 0) {
        drop_if_empty(sorter, sorter->runs.items);
        sift_down(sorter, 0);
    }
    note_second_time(sorter);
    return sorter->runs.count > 0 ? first_of(sorter->runs.items) : NULL;
}

/* Traces are nearly sorted, so one run mostly goes on. */
const struct event *sorter_next(struct sorter *sorter)
{
    if (sorter->runs.count == 0)
        return choose_run(sorter);
    struct run *top = sorter->runs.items;
    top->at += event_size(first_of(top));
    const size_t left = top->window.count - top->at;
    const struct event *next = first_of(top);
    const bool goes_on = left >= sizeof *next && left >= event_size(next) &&
                         time_key(next, sorter->order) < sorter->second_time;
    return goes_on ? next : choose_run(sorter);
}

bool sorter_free(struct sorter *sorter, struct error *error)
{
    const bool sound = sorter->failure == NULL || error_set(error, "%s", sorter->failure);
    for (size_t index = 0; index < sorter->added.count; index++)
        ARRAY_FREE(&sorter->added.items[index].window);
    drop_runs(sorter);
    ARRAY_FREE(&sorter->added);
    ARRAY_FREE(&sorter->section_ends);
    ARRAY_FREE(&sorter->runs);
    ARRAY_FREE(&sorter->unsorted);
    if (sorter->descriptor >= 0)
        close(sorter->descriptor);
    free(sorter->failure);
    free(sorter);
    return sound;
}

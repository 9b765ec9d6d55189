#include "format/read/ring/image.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    COPY_ATTEMPTS = 8
};

struct ring_source {
    int descriptor;
    uint64_t size;
    uint64_t budget; /* regions cannot overlap, so together they are no larger than the file */
    bool failed;     /* with errno */
};

static bool holds(const struct ring_source *source, uint64_t offset, uint64_t size)
{
    return offset <= source->size && size <= source->size - offset;
}

static bool copy(struct ring_source *source, void *bytes, uint64_t size, uint64_t offset)
{
    if (!holds(source, offset, size))
        return false;
    const int64_t got = read_at(source->descriptor, bytes, size, offset);
    source->failed = source->failed || got < 0;
    return got == (int64_t)size;
}

static bool spend(struct ring_source *source, uint64_t words)
{
    if (words > source->budget / 8)
        return false;
    source->budget -= words * 8;
    return true;
}

static const struct ring_checkpoint *checkpoint_at_tail(const struct ring_lane *lane)
{
    for (int i = 0; i < 2; i++) {
        if (lane->checkpoints[i].position == lane->tail && lane->checkpoints[i].depth <= MAX_DEPTH)
            return &lane->checkpoints[i];
    }
    return NULL;
}

static bool copy_words(struct ring_source *source, uint64_t offset, const struct ring_lane *lane,
                       uint64_t *words)
{
    const uint64_t count = lane->head - lane->tail;
    const uint64_t first = lane->tail & (lane->capacity - 1);
    const uint64_t before_wrap = count < lane->capacity - first ? count : lane->capacity - first;
    return copy(source, words, before_wrap * 8, offset + sizeof *lane + first * 8) &&
           copy(source, words + before_wrap, (count - before_wrap) * 8, offset + sizeof *lane);
}

static bool copy_lane_once(struct ring_source *source, uint64_t offset, struct lane_image *image)
{
    struct ring_lane lane;
    struct ring_lane later;
    if (!copy(source, &lane, sizeof lane, offset) || lane.capacity < RING_MIN_WORDS ||
        lane.capacity > RING_MAX_WORDS || (lane.capacity & (lane.capacity - 1)) != 0 ||
        lane.head > INT64_MAX || lane.head - lane.tail > lane.capacity ||
        !holds(source, offset + sizeof lane, lane.capacity * 8) ||
        lane.head - lane.tail > source->budget / 8)
        return false;
    const uint64_t cell_count = ring_cells_in_use(&lane);
    uint64_t *words =
        malloc((lane.head - lane.tail) * 8 + cell_count * sizeof(struct ring_cell) + 1);
    source->failed = source->failed || words == NULL;

    /* A drain may have moved on meanwhile. What it left behind may have been written over,
     * but is in the trace. */
    struct ring_cell *cells =
        words == NULL ? NULL : (struct ring_cell *)(words + (lane.head - lane.tail));
    const bool copied =
        words != NULL && copy_words(source, offset, &lane, words) &&
        copy(source, cells, cell_count * sizeof *cells, offset + sizeof lane + lane.capacity * 8) &&
        copy(source, &later, sizeof later, offset);
    const struct ring_checkpoint *start = copied ? checkpoint_at_tail(&later) : NULL;
    if (start == NULL || later.tail < lane.tail) {
        free(words);
        return false;
    }
    const uint64_t head = later.tail < lane.head ? lane.head : later.tail;
    if (later.tail < head)
        memmove(words, words + (later.tail - lane.tail), (head - later.tail) * 8);
    spend(source, head - later.tail);
    image->head = head;
    image->dropped = lane.dropped;
    image->words = words;
    image->cells = cells;
    image->cell_count = later.head == lane.head ? cell_count : 0;
    memcpy(&image->gap, &lane.gap, sizeof lane.gap);
    memcpy(&image->wait, &later.wait, sizeof later.wait);
    if (later.head != head || later.wait.start != lane.wait.start)
        image->wait.start = 0;
    memcpy(&image->start, start, sizeof *start);
    return true;
}

static void copy_lane(struct ring_image *image, struct ring_source *source, uint32_t number,
                      struct problems *problems)
{
    const uint64_t offset = image->header->lane_offsets[number];
    if (!LIST_RESERVE(image->lanes, image->lanes.count + 1)) {
        source->failed = true;
        return;
    }
    for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
        if (copy_lane_once(source, offset, &image->lanes.items[image->lanes.count])) {
            image->lanes.items[image->lanes.count++].number = number;
            return;
        }
    }
    problems_add(problems, PROBLEM_DAMAGED_RING, 1,
                 "the ring file's lane %" PRIu32 ", at byte %" PRIu64 ", is damaged or cut short",
                 number, offset);
}

static void copy_log(struct ring_image *image, struct ring_source *source,
                     struct problems *problems)
{
    for (int i = 0; i < RING_LOG_SEGMENTS && image->header->log[i].used_words > 0; i++) {
        const uint64_t offset = image->header->log[i].offset;
        const uint64_t words = image->header->log[i].used_words;
        const bool fits = spend(source, words);
        if (fits && !LIST_RESERVE(image->log, image->log.count + words)) {
            source->failed = true;
            return;
        }
        if (!fits || !copy(source, image->log.items + image->log.count, words * 8, offset)) {
            problems_add(problems, PROBLEM_DAMAGED_RING, 1,
                         "the ring file's names, at byte %" PRIu64 ", are damaged or cut short",
                         offset);
            return;
        }
        image->log.count += words;
    }
}

static bool copy_header(struct ring_image *image, struct ring_source *source)
{
    struct stat status;
    const bool copied = read_at(source->descriptor, image->header, sizeof *image->header, 0) ==
                        sizeof *image->header;
    /* After the header, so that a live file has all the regions that it names. */
    source->failed = source->failed || fstat(source->descriptor, &status) != 0;
    if (source->failed)
        return false;
    source->size = (uint64_t)status.st_size;
    return copied;
}

enum ring_read ring_image_read(struct ring_image *image, int descriptor, const char *path,
                               struct problems *problems, struct error *error)
{
    struct ring_source source = {.descriptor = descriptor};
    image->is_alive = ring_is_alive(descriptor);
    image->header = calloc(1, sizeof *image->header);
    source.failed = image->header == NULL;
    if (!source.failed && (!copy_header(image, &source) || image->header->magic != RING_MAGIC ||
                           image->header->clock.count == 0))
        return RING_UNUSABLE;
    if (!source.failed && image->header->version > FORMAT_VERSION) {
        error_set(error,
                  "%s: the ring file is of format version %" PRIu32 ", and this passtrace reads "
                  "up to %d: use a newer passtrace",
                  path, image->header->version, FORMAT_VERSION);
        return RING_FAILED;
    }

    source.budget = source.size;
    for (uint32_t number = 0; number < MAX_LANES && !source.failed; number++) {
        if (image->header->lane_offsets[number] != 0)
            copy_lane(image, &source, number, problems);
    }
    /* The header again, for the names and anchors that the copied events need. */
    if (!source.failed)
        copy_header(image, &source);
    if (!source.failed)
        copy_log(image, &source, problems);
    if (source.failed)
        error_set(error, "%s: %s", path, strerror(errno));
    return source.failed ? RING_FAILED : RING_READ;
}

void ring_image_release(struct ring_image *image)
{
    for (size_t i = 0; i < image->lanes.count; i++)
        free(image->lanes.items[i].words);
    free(image->lanes.items);
    free(image->log.items);
    free(image->header);
}

/* A ring file is mostly empty, so the input says what to put in a sound one: changes to its
 * headers, then the words of its log and of its lane. */
#include "format/read/cursor.h"
#include "format/ring.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/unit/support/well_formed.h"

#include <string.h>

enum {
    LOG_WORDS = 32,
    MAX_CHANGES = 16,
    LOG_OFFSET = sizeof(struct ring_header),
    LANE_OFFSET = LOG_OFFSET + LOG_WORDS * 8,
    FILE_SIZE = LANE_OFFSET + sizeof(struct ring_lane) + RING_MIN_WORDS * 8,
    START = RING_MIN_WORDS - 4, /* soon to wrap */
};

static uint64_t take_word(struct cursor *input)
{
    uint64_t word = 0;
    for (unsigned shift = 0; shift < 64; shift += 8)
        word |= (uint64_t)cursor_byte(input) << shift;
    return word;
}

static void fill(uint8_t *file, struct cursor *input)
{
    struct ring_header *header = (struct ring_header *)file;
    header->magic = RING_MAGIC;
    header->version = FORMAT_VERSION;
    clock_map_add(&header->clock, (struct clock_anchor){1000, 1000});
    clock_map_add(&header->clock, (struct clock_anchor){31000, 2000});
    header->log[0].offset = LOG_OFFSET;
    header->log[0].used_words = cursor_byte(input) % LOG_WORDS;
    for (uint64_t i = 0; i < header->log[0].used_words; i++)
        ((uint64_t *)(file + LOG_OFFSET))[i] = take_word(input);

    struct ring_lane *lane = (struct ring_lane *)(file + LANE_OFFSET);
    header->lane_offsets[0] = LANE_OFFSET;
    lane->capacity = RING_MIN_WORDS;
    lane->checkpoints[0].position = lane->tail = lane->head = START;
    lane->checkpoints[0].thread_serial = 1;
    while (!cursor_done(input))
        lane->words[lane->head++ % RING_MIN_WORDS] = take_word(input);
    lane->gap.position = lane->head;
    lane->wait.start = lane->words[START];
    memset(lane->wait.call, 'w', sizeof lane->wait.call);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const size_t regions[] = {0, offsetof(struct ring_header, clock),
                                     offsetof(struct ring_header, lane_offsets), LANE_OFFSET};
    struct cursor input = {data, data + size, false};
    const unsigned change_count = cursor_byte(&input) % MAX_CHANGES;
    struct cursor changes = input;
    for (unsigned i = 0; i < 3 * change_count; i++)
        cursor_byte(&input);

    uint8_t *file = calloc(1, FILE_SIZE);
    fill(file, &input);
    for (unsigned i = 0; i < change_count; i++) {
        const uint8_t where = cursor_byte(&changes);
        const size_t at = regions[where % 4] + (where >> 7) * 256U + cursor_byte(&changes);
        file[at] = cursor_byte(&changes);
    }
    require_well_formed(file_with(file, FILE_SIZE));
    free(file);
    return 0;
}

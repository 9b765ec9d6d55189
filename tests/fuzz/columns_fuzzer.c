/* The input is the parts of chunks before compression, which hides them from trace_fuzzer.c. */
#include "format/encode/chunk_builder.h"
#include "format/read/cursor.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/unit/support/well_formed.h"

enum {
    MAX_CHUNKS = 8
};

static void fill_chunk(struct chunk_builder *builder, struct cursor *input)
{
    const uint8_t choice = cursor_byte(input);
    chunk_begin(builder, choice % 4 == 3 ? CHUNK_FACTS : CHUNK_EVENTS);
    struct chunk_header *header = &builder->header;
    header->lane = choice >> 7;
    header->ring_begin = choice >> 2 & 1;
    header->ring_end = 1;
    header->first_tick = cursor_varint(input) % MAX_TICKS;
    header->last_tick = (choice & 8) != 0 ? header->first_tick : MAX_TICKS - 1;
    for (int id = PART_FACTS; id < PART_COUNT; id++) {
        const size_t size =
            id == PART_TIMES ? builder->parts[PART_OPS].size : cursor_byte(input) % 64;
        for (size_t i = 0; i < size; i++)
            buffer_put_byte(&builder->parts[id], cursor_byte(input));
    }
    header->event_count = (uint32_t)builder->parts[PART_OPS].size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct chunk_builder builder;
    static struct buffer trace;
    if (builder.compressor == NULL && !chunk_builder_init(&builder))
        abort();
    buffer_clear(&trace);
    struct cursor input = {data, data + size, false};
    for (uint64_t sequence = 0; sequence < MAX_CHUNKS && !input.failed; sequence++) {
        fill_chunk(&builder, &input);
        if (!chunk_seal(&builder, 1, sequence))
            abort();
        buffer_put(&trace, builder.sealed.bytes, builder.sealed.size);
    }
    require_well_formed(file_with(trace.bytes, trace.size));
    return 0;
}

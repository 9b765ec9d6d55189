/* The input is a trace file. Its checksums are made right, so that changes reach what they guard.
 */
#include "format/chunk.h"
#include "format/crc32.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/unit/support/well_formed.h"

#include <string.h>

static void mend_checksums(const struct crc_table *crc, uint8_t *chunk, size_t size)
{
    struct chunk_header header;
    memcpy(&header, chunk, sizeof header);
    const size_t header_size = CHUNK_FRAME_PREFIX + (size_t)header.frame_size;
    if (header.frame_magic != CHUNK_FRAME_MAGIC || header_size < CHUNK_CHECKED_FROM ||
        header_size > size)
        return;
    if (header.payload_size <= size - header_size)
        header.payload_crc = crc_of(crc, chunk + header_size, header.payload_size);
    memcpy(chunk, &header, sizeof header);
    header.header_crc = crc_of(crc, chunk + CHUNK_CHECKED_FROM, header_size - CHUNK_CHECKED_FROM);
    memcpy(chunk, &header, sizeof header);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct crc_table crc;
    if (crc.slices[0][1] == 0)
        crc_table_init(&crc);
    uint8_t *trace = memcpy(malloc(size + 1), data, size);
    for (size_t at = 0; at + sizeof(struct chunk_header) <= size; at++) {
        if (trace[at] == (uint8_t)CHUNK_FRAME_MAGIC)
            mend_checksums(&crc, trace + at, size - at);
    }
    require_well_formed(file_with(trace, size));
    free(trace);
    return 0;
}

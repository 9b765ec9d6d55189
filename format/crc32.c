#include "format/crc32.h"

#include <string.h>

void crc_table_init(struct crc_table *table)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xEDB88320U & (0 - (crc & 1)));
        table->slices[0][byte] = crc;
    }
    for (int slice = 1; slice < 8; slice++) {
        for (int byte = 0; byte < 256; byte++) {
            const uint32_t shorter = table->slices[slice - 1][byte];
            table->slices[slice][byte] = shorter >> 8 ^ table->slices[0][shorter & 0xFF];
        }
    }
}

uint32_t crc_of(const struct crc_table *table, const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; bytes += 8, size -= 8) {
        uint32_t first = 0;
        memcpy(&first, bytes, sizeof first);
        first ^= crc;
        crc = 0;
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            crc ^= table->slices[7 - i][first >> 8 * i & 0xFF] ^ table->slices[3 - i][bytes[4 + i]];
    }
    for (; size > 0; bytes++, size--)
        crc = crc >> 8 ^ table->slices[0][(crc ^ *bytes) & 0xFF];
    return ~crc;
}

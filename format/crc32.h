/* The CRC-32 of zlib and gzip, which the writer may not link. */
#ifndef FORMAT_CRC32_H
#define FORMAT_CRC32_H

#include <stddef.h>
#include <stdint.h>

struct crc_table {
    uint32_t slices[8][256];
};

void crc_table_init(struct crc_table *table);
uint32_t crc_of(const struct crc_table *table, const uint8_t *bytes, size_t size);

#endif

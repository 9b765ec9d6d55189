/* A table of integers, packed by column in blocks of rows. One that lies in `_stack_digest` is
 * read a block at a time, as it is looked at. */
#ifndef ANALYZER_SINK_DIGEST_COLUMNS_H
#define ANALYZER_SINK_DIGEST_COLUMNS_H

#include "analyzer/db/sequence.h"

#include <endian.h>
#include <string.h>

#define DAMAGED_DIGEST "the digest of its stacks is damaged; import its traces again"

enum {
    BLOCK_ROWS = 4096
};

/* Each value is `base` plus `width` bytes, the least significant first. */
struct column_block {
    unsigned char *bytes; /* NULL until it is read; a word longer than the values need */
    uint64_t base, mask;
    size_t width;
};

struct columns {
    size_t rows, count;
    struct column_block *blocks; /* by block, then column */
    struct sequence *source;     /* which also takes the failure; NULL if it was made here */
    int part;
    struct ZSTD_DCtx_s *decompressor;
};

/* Put every column before any is read. */
struct columns columns_create(size_t rows, size_t count);
void columns_put(struct columns *columns, size_t column, const int64_t *values);

void columns_store(const struct columns *columns, struct sequence *sql, int part);

/* False if the database lacks the part, or if its size is past belief. The sequence must outlive
 * the columns. */
bool columns_open(struct columns *columns, struct sequence *sql, int part, size_t count);

/* Frees what was read of a column, if that can be read again. */
void columns_forget(struct columns *columns, size_t column);

void columns_free(struct columns *columns);

/* One of zeros if it cannot be read. */
const struct column_block *columns_read_block(struct columns *columns, size_t column, size_t block);

static inline const struct column_block *columns_block(struct columns *columns, size_t column,
                                                       size_t row)
{
    const struct column_block *block = &columns->blocks[row / BLOCK_ROWS * columns->count + column];
    return block->bytes != NULL ? block : columns_read_block(columns, column, row / BLOCK_ROWS);
}

static inline int64_t block_value(const struct column_block *block, size_t row)
{
    uint64_t word;
    memcpy(&word, block->bytes + row % BLOCK_ROWS * block->width, sizeof word);
    return (int64_t)(block->base + (le64toh(word) & block->mask));
}

/* The row is less than `rows`. */
static inline int64_t columns_at(struct columns *columns, size_t column, size_t row)
{
    return block_value(columns_block(columns, column, row), row);
}

#endif

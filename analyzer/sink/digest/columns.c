#include "analyzer/sink/digest/columns.h"

#include "analyzer/base/memory.h"

#include <limits.h>
#include <sys/param.h>
#include <zstd.h>

enum {
    SIZE_COLUMN = 255, /* in the first block: its `base` is the number of rows */
    WORD = sizeof(uint64_t),
    /* A stored block is a byte with its width, then its values or a zstd frame of them. */
    IS_COMPRESSED = 0x80,
    LEAST_GAIN = 3, /* that is worth the time to decompress */
    QUICK_LEVEL = -1,
};

static const char block_query[] = "SELECT base, data FROM main._stack_digest WHERE id = ?";

static int64_t id_of(int part, size_t block, size_t column)
{
    return (int64_t)((uint64_t)part << 40 | block << 8 | column);
}

static size_t count_blocks(size_t rows)
{
    return (rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
}

static size_t rows_in(const struct columns *columns, size_t block)
{
    return MIN(columns->rows - block * BLOCK_ROWS, BLOCK_ROWS);
}

static struct column_block make_block(int64_t base, size_t width, size_t rows)
{
    struct column_block block = {memory_resize(NULL, rows * width + WORD, 1), (uint64_t)base,
                                 width < WORD ? (UINT64_C(1) << width * CHAR_BIT) - 1 : UINT64_MAX,
                                 width};
    memset(block.bytes + rows * width, 0, WORD);
    return block;
}

struct columns columns_create(size_t rows, size_t count)
{
    return (struct columns){
        .rows = rows,
        .count = count,
        .blocks = memory_zeroed(count_blocks(rows) * count + 1, sizeof(struct column_block))};
}

static struct column_block pack(const int64_t *values, size_t rows)
{
    int64_t least = values[0];
    int64_t most = values[0];
    for (size_t row = 1; row < rows; row++) {
        least = MIN(least, values[row]);
        most = MAX(most, values[row]);
    }
    size_t width = 0;
    for (uint64_t range = (uint64_t)most - (uint64_t)least; range != 0; range >>= CHAR_BIT)
        width++;
    const struct column_block block = make_block(least, width, rows);
    for (size_t row = 0; width > 0 && row < rows; row++) {
        const uint64_t word = htole64((uint64_t)values[row] - block.base);
        memcpy(block.bytes + row * width, &word, sizeof word);
    }
    return block;
}

void columns_put(struct columns *columns, size_t column, const int64_t *values)
{
    for (size_t block = 0; block < count_blocks(columns->rows); block++)
        columns->blocks[block * columns->count + column] =
            pack(values + block * BLOCK_ROWS, rows_in(columns, block));
}

static void insert(struct sequence *sql, sqlite3_stmt *statement, int64_t id, int64_t base,
                   const void *bytes, size_t size)
{
    sqlite3_bind_int64(statement, 1, id);
    sqlite3_bind_int64(statement, 2, base);
    sqlite3_bind_blob64(statement, 3, bytes, size, SQLITE_STATIC);
    sequence_next_row(sql, statement);
    sqlite3_reset(statement);
}

/* Returns the size. */
static size_t encode(ZSTD_CCtx *compressor, const struct column_block *block, size_t rows,
                     unsigned char *out)
{
    const size_t size = rows * block->width;
    const size_t less =
        ZSTD_compressCCtx(compressor, out + 1, BLOCK_ROWS * WORD, block->bytes, size, QUICK_LEVEL);
    const bool gains = !ZSTD_isError(less) && less * LEAST_GAIN <= size;
    out[0] = (unsigned char)(block->width | (gains ? IS_COMPRESSED : 0));
    if (!gains)
        memcpy(out + 1, block->bytes, size);
    return 1 + (gains ? less : size);
}

static bool decode(struct columns *columns, const unsigned char *bytes, size_t size, size_t rows,
                   struct column_block *block)
{
    if (!(bytes[0] & IS_COMPRESSED)) {
        memcpy(block->bytes, bytes + 1, MIN(size - 1, rows * block->width));
        return size - 1 == rows * block->width;
    }
    if (columns->decompressor == NULL)
        columns->decompressor = memory_checked(ZSTD_createDCtx());
    return ZSTD_decompressDCtx(columns->decompressor, block->bytes, rows * block->width, bytes + 1,
                               size - 1) == rows * block->width;
}

void columns_store(const struct columns *columns, struct sequence *sql, int part)
{
    sqlite3_stmt *statement =
        sequence_query(sql, "INSERT INTO main._stack_digest VALUES (?, ?, ?)");
    if (statement == NULL)
        return;
    ZSTD_CCtx *compressor = memory_checked(ZSTD_createCCtx());
    unsigned char encoded[1 + BLOCK_ROWS * WORD];
    insert(sql, statement, id_of(part, 0, SIZE_COLUMN), (int64_t)columns->rows, NULL, 0);
    for (size_t index = 0; index < count_blocks(columns->rows) * columns->count; index++) {
        const struct column_block *block = &columns->blocks[index];
        const size_t number = index / columns->count;
        insert(sql, statement, id_of(part, number, index % columns->count), (int64_t)block->base,
               encoded, encode(compressor, block, rows_in(columns, number), encoded));
    }
    ZSTD_freeCCtx(compressor);
    sqlite3_finalize(statement);
}

bool columns_open(struct columns *columns, struct sequence *sql, int part, size_t count)
{
    sqlite3_stmt *row = SEQUENCE_ROW(sql, block_query, id_of(part, 0, SIZE_COLUMN));
    if (row == NULL)
        return false;
    const int64_t rows = sqlite3_column_int64(row, 0);
    /* Readers take memory by the rows, so a damaged number must not outgrow the file. */
    const int64_t file_bytes = sequence_number(sql, "PRAGMA main.page_count") *
                               sequence_number(sql, "PRAGMA main.page_size");
    const bool is_sound =
        rows == 0 ||
        (rows > 0 && rows < MIN(file_bytes, UINT32_MAX) &&
         SEQUENCE_ROW(sql, block_query, id_of(part, count_blocks((size_t)rows) - 1, 0)));
    sqlite3_reset(row);
    if (!is_sound)
        return false;
    *columns = columns_create((size_t)rows, count);
    columns->source = sql;
    columns->part = part;
    return true;
}

const struct column_block *columns_read_block(struct columns *columns, size_t column, size_t block)
{
    static unsigned char word[WORD];
    static const struct column_block zeros = {.bytes = word};
    if (columns->source->failure != NULL)
        return &zeros;
    sqlite3_stmt *row =
        SEQUENCE_ROW(columns->source, block_query, id_of(columns->part, block, column));
    const size_t rows = rows_in(columns, block);
    const unsigned char *bytes = row != NULL ? sqlite3_column_blob(row, 1) : NULL;
    struct column_block *read = &columns->blocks[block * columns->count + column];
    if (bytes != NULL && bytes[0] % IS_COMPRESSED <= WORD) {
        *read = make_block(sqlite3_column_int64(row, 0), bytes[0] % IS_COMPRESSED, rows);
        if (!decode(columns, bytes, (size_t)sqlite3_column_bytes(row, 1), rows, read)) {
            free(read->bytes);
            read->bytes = NULL;
        }
    }
    if (read->bytes == NULL && columns->source->failure == NULL)
        sequence_fail(columns->source, DAMAGED_DIGEST);
    sqlite3_reset(row);
    return read->bytes != NULL ? read : &zeros;
}

void columns_forget(struct columns *columns, size_t column)
{
    for (size_t block = 0; columns->source != NULL && block < count_blocks(columns->rows);
         block++) {
        free(columns->blocks[block * columns->count + column].bytes);
        columns->blocks[block * columns->count + column].bytes = NULL;
    }
}

void columns_free(struct columns *columns)
{
    for (size_t index = 0; index < count_blocks(columns->rows) * columns->count; index++)
        free(columns->blocks[index].bytes);
    free(columns->blocks);
    ZSTD_freeDCtx(columns->decompressor);
    *columns = (struct columns){0};
}

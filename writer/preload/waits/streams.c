/* stdio, whose own reads no hook sees. A call that its stream's buffer can serve is not watched. */
#include "writer/preload/waits/calls.h"

#include <stdio.h>
#include <string.h>

/* The stream is not locked, so this is a hint. */
static inline size_t buffered(long stream)
{
    const FILE *file = (const FILE *)stream;
    return file != NULL ? (size_t)(file->_IO_read_end - file->_IO_read_ptr) : 0;
}

/* Another thread may be moving the pointers, so they must be in the buffer that lasts. */
static inline bool has_delimiter(long stream, int delimiter)
{
    const volatile FILE *file = (const FILE *)stream;
    if (file == NULL)
        return false;
    const char *at = file->_IO_read_ptr;
    const char *end = file->_IO_read_end;
    return at < end && at >= file->_IO_buf_base && end <= file->_IO_buf_end &&
           (end[-1] == delimiter || memchr(at, delimiter, (size_t)(end - at)) != NULL);
}

static inline bool has_output(long stream)
{
    const FILE *file = (const FILE *)stream;
    return file == NULL || file->_IO_write_ptr > file->_IO_write_base;
}

#define BYTE(symbol, name, stream) BLOCKING(symbol, #name, true, buffered(stream) == 0)
#define BLOCK(symbol, size, count, stream) \
    BLOCKING(symbol, "fread", true, buffered(stream) < (size_t)(size) * (size_t)(count))
#define LINE(symbol, name, stream, delimiter) \
    BLOCKING(symbol, #name, true, !has_delimiter(stream, (int)(delimiter)))

/* clang-format off */
BYTE(fgetc, fgetc, a) BYTE(getc, getc, a) BYTE(_IO_getc, getc, a) BYTE(getchar, getchar, (long)stdin)
BYTE(__uflow, getc, a) /* what getc_unlocked() is compiled to */
BLOCK(fread, b, c, d) BLOCK(fread_unlocked, b, c, d)
BLOCK(__fread_chk, c, d, e) BLOCK(__fread_unlocked_chk, c, d, e)
LINE(fgets, fgets, c, '\n') LINE(fgets_unlocked, fgets, c, '\n')
LINE(__fgets_chk, fgets, d, '\n') LINE(__fgets_unlocked_chk, fgets, d, '\n')
LINE(getline, getline, c, '\n') LINE(getdelim, getdelim, d, c) LINE(__getdelim, getline, d, c)
BLOCKING(fflush, "fflush", true, has_output(a))
    /* clang-format on */

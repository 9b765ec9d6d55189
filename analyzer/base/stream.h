/* A file's bytes, whether it is plain or compressed with gzip or zstd. UTF-16 with a byte order
 * mark becomes UTF-8. */
#ifndef ANALYZER_BASE_STREAM_H
#define ANALYZER_BASE_STREAM_H

#include "format/error.h"

#include <stddef.h>
#include <stdint.h>

struct stream;

/* NULL if the file cannot be opened. */
struct stream *stream_open(const char *path, struct error *error);

/* Takes the descriptor. `path` is for messages. */
struct stream *stream_of_descriptor(int descriptor, const char *path, struct error *error);

/* Fills the buffer, unless the bytes end first or something fails. */
size_t stream_read(struct stream *stream, void *buffer, size_t size);

/* Of the file as it is stored, for a progress bar. */
uint64_t stream_position(const struct stream *stream);

/* Closes it. False if it failed, or if the compressed data that was read is damaged or cut short.
 */
bool stream_close(struct stream *stream, struct error *error);

#endif

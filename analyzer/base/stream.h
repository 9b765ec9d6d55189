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

/* Compressed data fails to read once this is true of what was read of it and what that gave. */
bool stream_expands_too_far(uint64_t stored, uint64_t expanded);
extern const char stream_expansion_refusal[];

/* For a caller that applies that limit itself. */
void stream_lift_limit(struct stream *stream);

/* Of the file as it is stored, for a progress bar. */
uint64_t stream_position(const struct stream *stream);

/* Closes it. False if it failed, or if the compressed data that was read is damaged or cut short.
 */
bool stream_close(struct stream *stream, struct error *error);

#endif

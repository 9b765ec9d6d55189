#include "analyzer/input/format.h"

#include "analyzer/input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The first to recognize a file reads it. */
static const struct input_format *const formats[] = {
    &native_format,
};

bool file_head_read(const char *path, struct file_head *head, struct error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    const ssize_t size = read(descriptor, head->bytes, sizeof head->bytes);
    if (size < 0)
        error_set(error, "%s: %s", path, strerror(errno));
    close(descriptor);
    head->size = size > 0 ? (size_t)size : 0;
    return size >= 0;
}

const struct input_format *input_format_of(const char *path, const struct file_head *head)
{
    /* A native trace is itself zstd frames. */
    if (native_format.recognizes(path, head))
        return &native_format;
    struct error ignored;
    struct stream *stream = stream_open(path, &ignored);
    if (stream == NULL)
        return NULL;
    struct file_head plain;
    plain.size = stream_read(stream, plain.bytes, sizeof plain.bytes);
    stream_close(stream, &ignored);
    for (size_t index = 1; index < COUNT_OF(formats); index++)
        if (formats[index]->recognizes(path, &plain))
            return formats[index];
    return NULL;
}

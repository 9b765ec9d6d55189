/* A stdio stream that counts, may compress, and tells its job of a failed write. */
#include "analyzer/export/job.h"

#include "analyzer/base/memory.h"

#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BUFFER_BYTES = 1 << 16
};

struct export_stream {
    struct export_job *job;
    gzFile file;
    char buffer[BUFFER_BYTES];
};

static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
    const struct export_stream *stream = cookie;
    if (!stream->job->failed && gzfwrite(bytes, 1, size, stream->file) != size)
        job_fail_to_write(stream->job);
    stream->job->written += size;
    return (ssize_t)size;
}

static int close_stream(void *cookie)
{
    struct export_stream *stream = cookie;
    if (stream->file != NULL && gzclose(stream->file) != Z_OK)
        job_fail_to_write(stream->job);
    free(stream);
    return 0;
}

FILE *job_stream(struct export_job *job, int descriptor, bool gzip)
{
    struct export_stream *stream = memory_zeroed(1, sizeof *stream);
    stream->job = job;
    /* Level 3 is the last of zlib's fast ones; T writes the bytes as they are. */
    stream->file = gzdopen(dup(descriptor), gzip ? "w3" : "wT");
    if (stream->file == NULL)
        job_fail_to_write(job);
    FILE *out = fopencookie(stream, "w",
                            (cookie_io_functions_t){.write = write_bytes, .close = close_stream});
    if (out == NULL)
        abort();
    setvbuf(out, stream->buffer, _IOFBF, sizeof stream->buffer);
    return out;
}

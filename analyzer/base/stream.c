#include "analyzer/base/stream.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    BUFFER_SIZE = 1 << 17,
    UTF16_BLOCK = 1 << 13,
    FREE_EXPANSION = 64 << 20,
    MAX_RATIO = 250, /* profiles reach about 50, and gzip's bombs 1000 */
};

const char stream_expansion_refusal[] = "refused: it expands to more than 250 times "
                                        "its size; if you trust it, unpack it yourself";

/* zlib reads gzip and passes all else through; zstd then reads from that, if it is zstd. */
struct stream {
    char *path;
    gzFile file;
    ZSTD_DStream *zstd;
    bool in_frame;
    bool is_unlimited;
    uint64_t expanded;
    const char *cause;
    ZSTD_inBuffer input;
    bool is_utf16;
    iconv_t decoder;
    size_t raw_size;     /* decompressed, but not yet decoded */
    ZSTD_inBuffer ready; /* for the caller */
    char bytes[BUFFER_SIZE];
    char raw[UTF16_BLOCK];
    char text[2 * UTF16_BLOCK];
};

static size_t read_stored(struct stream *stream, void *buffer, size_t size)
{
    const size_t got = gzfread(buffer, 1, size, stream->file);
    int code = Z_OK;
    gzerror(stream->file, &code);
    if (got < size && code != Z_OK)
        stream->cause = code == Z_ERRNO       ? strerror(errno)
                        : code == Z_BUF_ERROR ? "the gzip data is cut short"
                                              : "the gzip data is damaged";
    return got;
}

static void refill(struct stream *stream, size_t size)
{
    stream->input = (ZSTD_inBuffer){stream->bytes, read_stored(stream, stream->bytes, size), 0};
}

static size_t read_zstd(struct stream *stream, void *buffer, size_t size)
{
    ZSTD_outBuffer output = {buffer, size, 0};
    while (output.pos < size && stream->cause == NULL) {
        if (stream->input.pos == stream->input.size)
            refill(stream, sizeof stream->bytes);
        const size_t before = output.pos;
        const bool at_end = stream->input.size == 0;
        if (at_end && !stream->in_frame)
            break;
        const size_t hint = ZSTD_decompressStream(stream->zstd, &output, &stream->input);
        stream->in_frame = hint != 0;
        if (ZSTD_isError(hint))
            stream->cause = ZSTD_getErrorName(hint);
        else if (at_end && stream->in_frame && output.pos == before)
            stream->cause = "the zstd data is cut short";
    }
    return output.pos;
}

static size_t take(ZSTD_inBuffer *from, void *buffer, size_t size)
{
    const size_t taken = from->size - from->pos < size ? from->size - from->pos : size;
    memcpy(buffer, (const char *)from->src + from->pos, taken);
    from->pos += taken;
    return taken;
}

static size_t read_unlimited(struct stream *stream, char *buffer, size_t size)
{
    if (stream->zstd != NULL)
        return read_zstd(stream, buffer, size);
    const size_t first = take(&stream->input, buffer, size);
    return stream->cause != NULL ? first
                                 : first + read_stored(stream, buffer + first, size - first);
}

bool stream_expands_too_far(uint64_t stored, uint64_t expanded)
{
    return expanded > FREE_EXPANSION && (expanded - FREE_EXPANSION) / MAX_RATIO > stored;
}

void stream_lift_limit(struct stream *stream)
{
    stream->is_unlimited = true;
}

static size_t read_decompressed(struct stream *stream, char *buffer, size_t size)
{
    const size_t got = read_unlimited(stream, buffer, size);
    stream->expanded += got;
    if (!stream->is_unlimited && stream->expanded > FREE_EXPANSION &&
        stream_expands_too_far(stream_position(stream), stream->expanded))
        stream->cause = stream_expansion_refusal;
    return got;
}

static void look_for_utf16(struct stream *stream)
{
    stream->raw_size = read_decompressed(stream, stream->raw, 2);
    stream->ready = (ZSTD_inBuffer){stream->raw, stream->raw_size, 0};
    if (stream->raw_size < 2 ||
        (memcmp(stream->raw, "\xff\xfe", 2) != 0 && memcmp(stream->raw, "\xfe\xff", 2) != 0))
        return;
    stream->ready.size = 0;
    stream->decoder = iconv_open("UTF-8", "UTF-16");
    stream->is_utf16 = (intptr_t)stream->decoder != -1;
    if (!stream->is_utf16)
        stream->cause = "this system cannot convert UTF-16; save the file as UTF-8";
}

/* False at the end of the text. */
static bool decode_block(struct stream *stream)
{
    stream->raw_size += read_decompressed(stream, stream->raw + stream->raw_size,
                                          sizeof stream->raw - stream->raw_size);
    char *from = stream->raw;
    char *to = stream->text;
    size_t room = sizeof stream->text;
    iconv(stream->decoder, &from, &stream->raw_size, &to, &room);
    memmove(stream->raw, from, stream->raw_size);
    stream->ready = (ZSTD_inBuffer){stream->text, (size_t)(to - stream->text), 0};
    /* What does not decode waits for the next block, in case it is half a character. */
    if (stream->ready.size == 0 && stream->raw_size > 0 && stream->cause == NULL)
        stream->cause = "the UTF-16 text is damaged";
    return stream->ready.size > 0;
}

static struct stream *stream_of(gzFile file, const char *path, struct error *error)
{
    if (file == NULL) {
        error_set(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    struct stream *stream = memory_resize(NULL, 1, sizeof *stream);
    memset(stream, 0, offsetof(struct stream, bytes));
    stream->path = memory_format("%s", path);
    stream->file = file;

    uint32_t magic = 0;
    refill(stream, sizeof magic);
    memcpy(&magic, stream->bytes, stream->input.size);
    /* Only one layer comes off: a trace inside gzip is itself zstd frames. */
    if (gzdirect(file) && (magic == ZSTD_MAGICNUMBER ||
                           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)) {
        stream->zstd = ZSTD_createDStream();
        stream->cause = stream->zstd == NULL ? strerror(ENOMEM) : stream->cause;
    }
    look_for_utf16(stream);
    return stream;
}

struct stream *stream_open(const char *path, struct error *error)
{
    return stream_of(gzopen(path, "rbe"), path, error);
}

struct stream *stream_of_descriptor(int descriptor, const char *path, struct error *error)
{
    struct stream *stream = stream_of(gzdopen(descriptor, "rb"), path, error);
    if (stream == NULL)
        close(descriptor);
    return stream;
}

size_t stream_read(struct stream *stream, void *buffer, size_t size)
{
    char *bytes = buffer;
    size_t done = take(&stream->ready, bytes, size);
    if (!stream->is_utf16)
        return done + read_decompressed(stream, bytes + done, size - done);
    while (done < size && decode_block(stream))
        done += take(&stream->ready, bytes + done, size - done);
    return done;
}

uint64_t stream_position(const struct stream *stream)
{
    const z_off_t offset = gzoffset(stream->file);
    return offset > 0 ? (uint64_t)offset : 0;
}

bool stream_close(struct stream *stream, struct error *error)
{
    const bool sound =
        stream->cause == NULL || error_set(error, "%s: near byte %" PRIu64 ": %s", stream->path,
                                           stream_position(stream), stream->cause);
    if (stream->is_utf16)
        iconv_close(stream->decoder);
    ZSTD_freeDStream(stream->zstd);
    gzclose(stream->file);
    free(stream->path);
    free(stream);
    return sound;
}

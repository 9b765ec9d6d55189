#include "writer/drain/snapshot.h"

#include "writer/core/common/clock.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 512 << 10
};

/* The ending has the last number but comes first, where it marks the file as a snapshot. */
static int write_start(const struct snapshot *snapshot, struct chunk_builder *builder,
                       const struct buffer *extra_chunks)
{
    chunk_begin(builder, CHUNK_FACTS);
    builder->header.lane = SNAPSHOT_MARK;
    chunk_put_ending(builder, clock_ns(CLOCK_MONOTONIC), ENDING_RUNNING, -1);
    if (!chunk_seal(builder, snapshot->source.recording_id, snapshot->source.next_sequence))
        return -ENOMEM;
    buffer_put(&builder->sealed, extra_chunks->bytes, extra_chunks->size);
    if (builder->sealed.failed || extra_chunks->failed)
        return -ENOMEM;
    lseek(snapshot->descriptor, (off_t)builder->sealed.size, SEEK_SET);
    return write_all_at(snapshot->descriptor, builder->sealed.bytes, builder->sealed.size, 0);
}

void snapshot_begin(struct snapshot *snapshot, const struct trace_file *trace, int descriptor,
                    struct chunk_builder *builder, const struct buffer *extra_chunks)
{
    *snapshot = (struct snapshot){.is_active = true, .descriptor = descriptor, .source = *trace};
    snapshot->error = write_start(snapshot, builder, extra_chunks);
}

static unsigned file_in_hand(const struct snapshot *snapshot)
{
    return (trace_file_oldest(&snapshot->source) + snapshot->files_done) % snapshot->source.count;
}

static bool has_more(const struct snapshot *snapshot)
{
    return snapshot->is_active && snapshot->error == 0 &&
           snapshot->files_done < snapshot->source.count;
}

bool snapshot_save_piece(struct snapshot *snapshot)
{
    if (!has_more(snapshot))
        return false;
    const unsigned number = file_in_hand(snapshot);
    const uint64_t left = snapshot->source.sizes[number] - (uint64_t)snapshot->copied;
    if (left == 0) {
        snapshot->files_done++;
        snapshot->copied = 0;
        return true;
    }
    const ssize_t copied = sendfile(snapshot->descriptor, snapshot->source.descriptors[number],
                                    &snapshot->copied, left < PIECE_BYTES ? left : PIECE_BYTES);
    if (copied <= 0)
        snapshot->error = copied < 0 ? -errno : -EIO;
    return true;
}

/* Files are reused in the order in which they are copied. */
void snapshot_save_file(struct snapshot *snapshot, unsigned number)
{
    while (has_more(snapshot) && file_in_hand(snapshot) == number)
        snapshot_save_piece(snapshot);
}

int snapshot_end(struct snapshot *snapshot)
{
    int error = snapshot->error;
    if (close(snapshot->descriptor) != 0 && error == 0)
        error = -errno;
    snapshot->is_active = false;
    return error;
}

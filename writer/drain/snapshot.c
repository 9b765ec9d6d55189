#include "writer/drain/snapshot.h"

#include "writer/core/common/clock.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 512 << 10
};

/* The ending has the last number but comes first, where it marks the file as a snapshot. */
static int write_start(struct snapshot *snapshot, struct chunk_builder *builder,
                       const struct snapshot_plan *plan)
{
    chunk_begin(builder, CHUNK_FACTS);
    builder->header.lane = SNAPSHOT_MARK;
    buffer_put(&builder->parts[PART_FACTS], plan->facts.bytes, plan->facts.size);
    chunk_put_ending(builder, clock_ns(CLOCK_MONOTONIC), ENDING_RUNNING, -1);
    if (!chunk_seal(builder, snapshot->source.recording_id, snapshot->source.next_sequence))
        return -ENOMEM;
    buffer_put(&builder->sealed, plan->chunks.bytes, plan->chunks.size);
    buffer_put(&builder->sealed, plan->preamble.bytes, plan->preamble.size);
    if (builder->sealed.failed || plan->facts.failed || plan->chunks.failed ||
        plan->preamble.failed)
        return -ENOMEM;
    snapshot->start_size = builder->sealed.size;
    lseek(snapshot->descriptor, (off_t)builder->sealed.size, SEEK_SET);
    return write_all_at(snapshot->descriptor, builder->sealed.bytes, builder->sealed.size, 0);
}

static unsigned file_after(const struct snapshot *snapshot, unsigned files_done)
{
    return (trace_file_oldest(&snapshot->source) + files_done) % snapshot->source.count;
}

static unsigned file_in_hand(const struct snapshot *snapshot)
{
    return file_after(snapshot, snapshot->files_done);
}

void snapshot_begin(struct snapshot *snapshot, const struct trace_file *trace,
                    struct chunk_builder *builder, struct snapshot_plan *plan)
{
    *snapshot =
        (struct snapshot){.is_active = true, .descriptor = plan->descriptor, .source = *trace};
    snapshot->error = write_start(snapshot, builder, plan);
    if (plan->start != NULL) {
        while (file_in_hand(snapshot) != plan->start->file)
            snapshot->files_done++;
        snapshot->copied = (off_t)plan->start->offset;
        /* A full disk may have taken that file since the place was chosen. */
        if (!trace_file_has(trace, *plan->start))
            snapshot->error = -ENOSPC;
    }
    buffer_release(&plan->facts);
    buffer_release(&plan->chunks);
    buffer_release(&plan->preamble);
}

uint64_t snapshot_size(const struct snapshot *snapshot)
{
    if (snapshot->error != 0)
        return 0;
    uint64_t size = snapshot->start_size;
    for (unsigned done = snapshot->files_done; done < snapshot->source.count; done++)
        size += snapshot->source.sizes[file_after(snapshot, done)];
    return size - (uint64_t)snapshot->copied;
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

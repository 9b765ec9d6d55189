#include "writer/drain/old_trace.h"

#include "format/ring.h"
#include "writer/core/common/clock.h"
#include "writer/core/common/path_pattern.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STARTING_SECONDS = 2
}; /* a new trace is empty, and for a moment not even locked */

/* The first fields of struct ring_header. */
struct ring_start {
    uint64_t magic;
    uint32_t version;
    int32_t pid;
    uint64_t recording_id;
    int32_t ending;
};
_Static_assert(offsetof(struct ring_start, ending) == offsetof(struct ring_header, ending), "");

struct file {
    char name[NAME_MAX + 1];
    struct stat status;
    bool is_locked;
    union {
        struct chunk_header chunk;
        struct ring_start ring;
    };
};

/* False unless it is a regular file of ours. */
static bool peek(int directory, struct file *file, int flags)
{
    const int descriptor = openat(directory, file->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags);
    if (descriptor < 0)
        return false;
    struct flock lock = {.l_type = F_RDLCK};
    file->is_locked = fcntl(descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
    const bool is_ours = fstat(descriptor, &file->status) == 0 && S_ISREG(file->status.st_mode) &&
                         file->status.st_uid == geteuid() &&
                         pread(descriptor, &file->chunk, sizeof file->chunk, 0) >= 0;
    close(descriptor);
    return is_ours;
}

static bool peek_part(int directory, const char *trace, unsigned number, struct file *file)
{
    *file = (struct file){0};
    return trace_part_name(file->name, trace, number) && peek(directory, file, O_NOFOLLOW) &&
           (file->status.st_size == 0 ||
            memcmp(file->chunk.signature, CHUNK_SIGNATURE, sizeof file->chunk.signature) == 0);
}

/* Also true for a link whose ring file has gone with its tmpfs. */
static bool peek_ring(int directory, const char *trace, struct file *file)
{
    *file = (struct file){0};
    if (snprintf(file->name, sizeof file->name, "%s" RING_SUFFIX, trace) > NAME_MAX)
        return false;
    if (peek(directory, file, 0))
        return file->ring.magic == RING_MAGIC || file->ring.magic == 0;
    return fstatat(directory, file->name, &file->status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISLNK(file->status.st_mode) && file->status.st_uid == geteuid();
}

enum old_trace_state old_trace_inspect(int directory, const char *name)
{
    struct file trace;
    struct file other;
    if (!peek_part(directory, name, 0, &trace) || trace.is_locked ||
        (trace.chunk.type == CHUNK_FACTS && trace.chunk.lane == SNAPSHOT_MARK))
        return OLD_TRACE_KEPT;
    const bool has_ring = peek_ring(directory, name, &other);
    if (has_ring && (trace.status.st_size > 0 || other.ring.magic == RING_MAGIC))
        return other.ring.ending == ENDING_UNKNOWN ? OLD_TRACE_DIED : OLD_TRACE_ENDED;
    if (trace.status.st_size > 0)
        return OLD_TRACE_ENDED;
    /* Empty: killed as it started, if it has other files. */
    const bool is_recent =
        clock_ns(CLOCK_REALTIME) / NS_PER_SECOND - trace.status.st_mtime < STARTING_SECONDS;
    return has_ring || (!is_recent && peek_part(directory, name, 1, &other)) ? OLD_TRACE_ENDED
                                                                             : OLD_TRACE_KEPT;
}

static uint64_t remove_file(int directory, const struct file *file)
{
    return unlinkat(directory, file->name, 0) == 0 ? (uint64_t)file->status.st_blocks * 512 : 0;
}

/* The trace itself goes last, so that an interrupted removal is finished the next time. */
uint64_t old_trace_remove(int directory, const char *name)
{
    struct file trace;
    struct file file;
    if (!peek_part(directory, name, 0, &trace) || trace.is_locked)
        return 0;
    uint64_t id = trace.chunk.recording_id;
    uint64_t freed = 0;
    if (peek_ring(directory, name, &file)) {
        id = id != 0 ? id : file.ring.recording_id;
        ring_remove_elsewhere(directory, file.name, id);
        freed += remove_file(directory, &file);
    }
    for (unsigned number = 1; number < MAX_TRACE_FILES; number++) {
        if (peek_part(directory, name, number, &file) &&
            (file.status.st_size == 0 || id == 0 || file.chunk.recording_id == id))
            freed += remove_file(directory, &file);
    }
    return freed + remove_file(directory, &trace);
}

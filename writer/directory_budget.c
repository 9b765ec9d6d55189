#include "writer/directory_budget.h"

#include "writer/clock.h"
#include "writer/path_pattern.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum ring_state {
    NO_RING,
    ALIVE,
    DIED,
    ENDED
};

struct old_trace {
    uint64_t recording_id;
    uint64_t bytes;
    int64_t changed;
    enum ring_state ring;
    bool spared;
    char name[NAME_MAX + 1];
};

static bool read_start(int directory, const char *name, void *start, size_t size, bool *is_locked)
{
    const int descriptor = openat(directory, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool whole = pread(descriptor, start, size, 0) == (ssize_t)size;
    if (is_locked != NULL)
        *is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0;
    close(descriptor);
    return whole;
}

static bool id_of_trace(int directory, const char *name, uint64_t *id)
{
    struct chunk_header header;
    if (!read_start(directory, name, &header, sizeof header, NULL) ||
        memcmp(header.signature, CHUNK_SIGNATURE, sizeof header.signature) != 0)
        return false;
    *id = header.recording_id;
    return true;
}

static bool ring_name(char ring[NAME_MAX + 1], const struct old_trace *trace)
{
    return snprintf(ring, NAME_MAX + 1, "%s" RING_SUFFIX, trace->name) <= NAME_MAX;
}

/* The first fields of struct ring_header. */
struct ring_start {
    uint64_t magic;
    uint32_t version;
    int32_t pid;
    uint64_t recording_id;
    int32_t ending;
};
_Static_assert(offsetof(struct ring_start, ending) == offsetof(struct ring_header, ending), "");

/* True if the ring file gives the recording's id. */
static bool inspect_ring(int directory, struct old_trace *trace)
{
    char name[NAME_MAX + 1];
    struct stat status;
    if (!ring_name(name, trace) || fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    trace->bytes += (uint64_t)status.st_blocks * 512;
    struct ring_start start = {0};
    bool is_locked = false;
    read_start(directory, name, &start, sizeof start, &is_locked);
    trace->recording_id = start.recording_id;
    if (is_locked)
        trace->ring = ALIVE;
    else
        trace->ring = start.ending == ENDING_UNKNOWN ? DIED : ENDED;
    return start.magic == RING_MAGIC;
}

/* Only regular files of ours, that are empty or have this recording's id, are ever removed. */
static bool find_part(int directory, const struct old_trace *trace, unsigned number,
                      char name[NAME_MAX + 1], struct stat *status)
{
    uint64_t id = 0;
    return trace_part_name(name, trace->name, number) &&
           fstatat(directory, name, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status->st_mode) &&
           status->st_uid == geteuid() &&
           (status->st_size == 0 ||
            (id_of_trace(directory, name, &id) && id == trace->recording_id));
}

static bool inspect(int directory, struct old_trace *trace)
{
    const bool has_ring = inspect_ring(directory, trace);
    if (!id_of_trace(directory, trace->name, &trace->recording_id) && !has_ring)
        return false;
    for (unsigned number = 0; number < MAX_TRACE_FILES; number++) {
        char name[NAME_MAX + 1];
        struct stat status;
        if (!find_part(directory, trace, number, name, &status)) {
            if (number == 0)
                return false;
            continue;
        }
        const int64_t changed = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
        trace->bytes += (uint64_t)status.st_blocks * 512;
        trace->changed = changed > trace->changed ? changed : trace->changed;
    }
    return true;
}

/* The trace itself goes last, so that an interrupted removal is finished the next time. */
static void remove_trace(int directory, const struct old_trace *trace)
{
    char name[NAME_MAX + 1];
    if (trace->ring != NO_RING && ring_name(name, trace)) {
        ring_remove_elsewhere(directory, name, trace->recording_id);
        unlinkat(directory, name, 0);
    }
    for (unsigned number = MAX_TRACE_FILES; number > 0; number--) {
        struct stat status;
        if (find_part(directory, trace, number - 1, name, &status))
            unlinkat(directory, name, 0);
    }
}

/* A pattern without an extension matches its traces' parts too. */
static bool is_part_of_match(const char *pattern, const char *name)
{
    char stem[NAME_MAX + 1];
    const char *dot = strrchr(name, '.');
    if (dot == NULL || dot[1] < '1' || dot[1] >= '0' + MAX_TRACE_FILES || dot[2] != '\0')
        return false;
    snprintf(stem, sizeof stem, "%.*s", (int)(dot - name), name);
    return path_pattern_matches(pattern, stem);
}

/* By getdents64, since opendir would call the host's malloc. */
static void list_traces(const struct trace_file *own, const char *pattern, struct buffer *list)
{
    const int listing = openat(own->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing < 0)
        return;
    _Alignas(struct dirent64) char entries[16384];
    for (ssize_t size; (size = getdents64(listing, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            at += entry->d_reclen;
            struct old_trace trace = {0};
            if (!path_pattern_matches(pattern, name) || is_part_of_match(pattern, name) ||
                !trace_part_name(trace.name, name, 0))
                continue;
            /* That leaves out this recording's snapshots too. */
            if (inspect(own->directory, &trace) && trace.recording_id != own->recording_id)
                buffer_put(list, &trace, sizeof trace);
        }
    }
    close(listing);
}

void directory_trim(const struct trace_file *trace, const struct settings *settings)
{
    struct buffer list = {0};
    list_traces(trace, settings->file, &list);
    struct old_trace *traces = (struct old_trace *)list.bytes;
    const size_t count = list.failed ? 0 : list.size / sizeof *traces;

    uint64_t total = settings->max_size;
    struct old_trace *last_crash = NULL;
    for (size_t i = 0; i < count; i++) {
        total += traces[i].bytes;
        traces[i].spared = traces[i].ring == ALIVE;
        if (traces[i].ring == DIED &&
            (last_crash == NULL || traces[i].changed > last_crash->changed))
            last_crash = &traces[i];
    }
    if (last_crash != NULL)
        last_crash->spared = true;

    while (total > settings->dir_max_size) {
        struct old_trace *oldest = NULL;
        for (size_t i = 0; i < count; i++) {
            if (!traces[i].spared && (oldest == NULL || traces[i].changed < oldest->changed))
                oldest = &traces[i];
        }
        if (oldest == NULL)
            break;
        remove_trace(trace->directory, oldest);
        oldest->spared = true;
        total -= oldest->bytes;
    }
    buffer_release(&list);
}

#include "format/read/companions.h"

#include "format/read/chunk_file.h"
#include "format/read/ring/fold.h"
#include "format/ring.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum trace_file_kind trace_sniff(const void *start, size_t size)
{
    const uint64_t ring_magic = RING_MAGIC;
    const uint32_t frame_magic = CHUNK_FRAME_MAGIC;
    const char *bytes = start;
    if (size >= sizeof ring_magic && memcmp(bytes, &ring_magic, sizeof ring_magic) == 0)
        return TRACE_FILE_RING;
    if (size >= TRACE_SNIFF_SIZE && memcmp(bytes, &frame_magic, sizeof frame_magic) == 0 &&
        memcmp(bytes + CHUNK_FRAME_PREFIX, CHUNK_SIGNATURE, strlen(CHUNK_SIGNATURE)) == 0)
        return TRACE_FILE_TRACE;
    return TRACE_FILE_FOREIGN;
}

int open_for_reading(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Zeros where the file has no bytes. */
static enum trace_file_kind peek(const char *path, void *start, size_t size)
{
    memset(start, 0, size);
    const int descriptor = open_for_reading(path);
    if (descriptor < 0)
        return TRACE_FILE_FOREIGN;
    read_at(descriptor, start, size, 0);
    close(descriptor);
    return trace_sniff(start, size);
}

bool peek_recording_id(const char *path, uint64_t *id)
{
    struct chunk_header header;
    const bool is_trace = peek(path, &header, sizeof header) == TRACE_FILE_TRACE;
    *id = header.recording_id;
    return is_trace;
}

int64_t ring_file_pid(const char *path)
{
    char start[TRACE_SNIFF_SIZE];
    int32_t pid = -1;
    if (peek(path, start, sizeof start) == TRACE_FILE_RING)
        memcpy(&pid, start + offsetof(struct ring_header, pid), sizeof pid);
    return pid;
}

/* The length of the path without the ring's suffix, or 0 if it has none. */
static size_t before_ring_suffix(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix != NULL && strcmp(suffix, RING_SUFFIX) == 0 ? (size_t)(suffix - path) : 0;
}

char *trace_path_of(const char *path)
{
    uint64_t id = 0;
    const size_t length = before_ring_suffix(path);
    return length > 0 && !peek_recording_id(path, &id) ? strndup(path, length) : strdup(path);
}

bool trace_is_companion(const char *path)
{
    if (fnmatch(".*.snapshot-*.passtrace.part", basename(path), 0) == 0)
        return true;
    const size_t length = strlen(path);
    const bool is_part = length > 2 && path[length - 2] == '.' && path[length - 1] >= '1' &&
                         path[length - 1] < '0' + MAX_TRACE_FILES;
    if (!is_part && before_ring_suffix(path) == 0)
        return false;
    char *trace = is_part ? strndup(path, length - 2) : trace_path_of(path);
    bool is_companion = trace != NULL && strcmp(trace, path) != 0 && access(trace, F_OK) == 0;
    uint64_t own_id = 0;
    uint64_t trace_id = 0;
    if (is_companion && is_part && peek_recording_id(trace, &trace_id) &&
        peek_recording_id(path, &own_id))
        is_companion = own_id == trace_id;
    free(trace);
    return is_companion;
}

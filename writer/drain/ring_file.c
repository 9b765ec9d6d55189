#include "writer/drain/ring_file.h"

#include "writer/core/path_pattern.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

static void *extend_at(struct ring_file *file, void *address, size_t size, uint64_t *offset)
{
    const uint64_t page = (uint64_t)getpagesize();
    const uint64_t whole_pages = (size + page - 1) / page * page;
    /* Real storage, or a full disk would reach the host as SIGBUS. */
    const int error = posix_fallocate(file->descriptor, (off_t)file->size, (off_t)whole_pages);
    if (error != 0) {
        errno = error;
        return NULL;
    }
    const int flags = MAP_SHARED | (address != NULL ? MAP_FIXED : 0);
    void *mapping =
        mmap(address, size, PROT_READ | PROT_WRITE, flags, file->descriptor, (off_t)file->size);
    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, size, MADV_DONTFORK);
    madvise(mapping, size, MADV_RANDOM); /* else a first touch reads ahead through the whole ring */
    *offset = file->size;
    file->size += whole_pages;
    return mapping;
}

void *ring_file_extend(struct ring_file *file, size_t size, uint64_t *offset)
{
    return extend_at(file, NULL, size, offset);
}

bool ring_file_add_log_segment(struct ring_file *file)
{
    struct recording *recording = the_recording();
    const uint32_t segment = atomic_load(&recording->log_segments_mapped);
    uint64_t offset = 0;
    uint64_t *words = segment < RING_LOG_SEGMENTS
                          ? ring_file_extend(file, log_segment_words(segment) * 8, &offset)
                          : NULL;
    if (words == NULL)
        return false;
    recording->log_segments[segment] = words;
    atomic_store(&recording->header->log[segment].offset, offset);
    /* Pairs with the load in await_segment() of writer/core/definitions.c, which then uses `words`.
     */
    atomic_store(&recording->log_segments_mapped, segment + 1);
    return true;
}

static int lock_and_map(struct ring_file *file)
{
    struct recording *recording = the_recording();
    file->lock = openat(file->directory, file->name, O_RDWR | O_CLOEXEC);
    if (file->lock < 0 || flock(file->lock, LOCK_EX) != 0)
        return -errno;
    uint64_t offset = 0;
    struct ring_header *header = extend_at(file, recording->header, sizeof *header, &offset);
    if (header == NULL)
        return -errno;
    if (recording->header == NULL)
        recording->header = header;
    return ring_file_add_log_segment(file) ? 0 : -errno;
}

/* The link comes first, so that no kill leaves a ring file which nothing leads to. */
static int create_elsewhere(struct ring_file *file, const char *ring_dir, uint64_t recording_id)
{
    if (snprintf(file->elsewhere, sizeof file->elsewhere, "%s/" RING_ELSEWHERE_NAME, ring_dir,
                 recording_id) >= PATH_MAX)
        return -ENAMETOOLONG;
    if (symlinkat(file->elsewhere, file->directory, file->name) != 0)
        return -errno;
    file->descriptor = open(file->elsewhere, CREATE_NEW, OWNER_ONLY);
    if (file->descriptor >= 0)
        return 0;
    const int error = errno;
    unlinkat(file->directory, file->name, 0);
    return -error;
}

int ring_file_create(struct ring_file *file, int directory, const char *trace_name,
                     const char *ring_dir, uint64_t recording_id)
{
    *file = (struct ring_file){.descriptor = -1, .lock = -1, .directory = directory};
    if (snprintf(file->name, sizeof file->name, "%s" RING_SUFFIX, trace_name) > NAME_MAX)
        return -ENAMETOOLONG;
    int error = 0;
    if (ring_dir[0] != '\0')
        error = create_elsewhere(file, ring_dir, recording_id);
    else if ((file->descriptor = openat(directory, file->name, CREATE_NEW, OWNER_ONLY)) < 0)
        error = -errno;
    if (error == 0 && (error = lock_and_map(file)) != 0)
        ring_file_close(file, false);
    return error;
}

void detach_from_file(void *mapping, size_t size)
{
    /* If this fails the file stays mapped, which is as safe. */
    (void)mmap(mapping, size, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

void ring_file_close(struct ring_file *file, bool keep)
{
    struct recording *recording = the_recording();
    if (!keep)
        unlink_if_same(file->directory, file->name, file->descriptor);
    if (!keep && file->elsewhere[0] != '\0')
        unlink(file->elsewhere);
    for (uint32_t i = atomic_exchange(&recording->log_segments_mapped, 0); i > 0; i--)
        munmap(recording->log_segments[i - 1], log_segment_words(i - 1) * 8);
    if (recording->header != NULL)
        detach_from_file(recording->header, sizeof *recording->header);
    close(file->descriptor);
    if (file->lock >= 0)
        close(file->lock);
}

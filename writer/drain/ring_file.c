#include "writer/drain/ring_file.h"

#include "format/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MEMORY_DIRECTORY "/dev/shm"

enum {
    KEPT_LANE_WORDS = 1 << 14,
    SHARE_OF_FREE_SPACE = 16, /* a ring takes no more, so that later processes find room too */
};

/* The first threads are usually the busy ones; a crowd of threads gets small rings. */
static uint64_t lane_words(const struct ring_file *file)
{
    if (file->job->settings->ring_words != 0)
        return file->job->settings->ring_words;
    const uint32_t number = file->counts[REGION_LANE];
    uint64_t words = (number < 8 ? 4 << 20 : number < 64 ? 1 << 20 : 128 << 10) / 8;
    const uint64_t affordable = number == 0 ? file->job->settings->most_ring_words
                                            : atomic_load(&file->front->control.most_lane_words);
    uint64_t room = affordable != 0 && affordable < words ? affordable * 8 : words * 8;
    struct statfs disk;
    if (fstatfs(file->descriptor, &disk) == 0 && disk.f_blocks != 0)
        room = MIN(room, disk.f_bavail * (uint64_t)disk.f_bsize / SHARE_OF_FREE_SPACE);
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0)
        room = MIN(room, file_size.rlim_cur / SHARE_OF_FREE_SPACE);
    while (words > RING_MIN_WORDS && words * 8 > room)
        words /= 2;
    return words;
}

/* Real storage, or a full disk would reach the host as SIGBUS. See writer/core/regions.h for the
 * page after it. */
static int reserve(const struct ring_file *file, size_t size)
{
    return -posix_fallocate(file->descriptor, (off_t)file->size, (off_t)(size + whole_pages(1)));
}

static void announce(struct ring_file *file, struct region region)
{
    const uint32_t number = file->counts[region.kind];
    struct ring_header *header = &file->front->header;
    if (region.kind == REGION_LANE)
        atomic_store(&header->lane_offsets[number], file->size);
    else if (region.kind == REGION_LOG)
        atomic_store(&header->log[number].offset, file->size);
    uint32_t total = 0;
    for (int kind = 0; kind < REGION_KINDS; kind++)
        total += file->counts[kind];
    file->front->control.regions[total] = region_pack(region);
    /* Pairs with is_behind() of writer/core/regions.c, which goes on to read that entry. */
    atomic_store(&file->front->control.region_count, total + 1);
    file->counts[region.kind]++;
    file->size += region_bytes(region);
}

int ring_file_add(struct ring_file *file, enum region_kind kind)
{
    const uint32_t number = file->counts[kind];
    if (number == (kind == REGION_LANE ? MAX_LANES : MAX_SEGMENTS))
        return -EMFILE;
    const struct region region = {kind,
                                  kind == REGION_LANE ? lane_words(file) : segment_words(number)};
    const size_t size = region_bytes(region);
    const int error = reserve(file, size);
    if (error != 0)
        return error;
    void *mapping = map_shared(NULL, size, file->descriptor, file->size);
    if (mapping == NULL)
        return -errno;
    if (kind == REGION_LANE)
        ((struct ring_lane *)mapping)->capacity = region.words;
    /* Before the host can write to it, so that recovery finds whatever it writes. */
    announce(file, region);
    (kind == REGION_LANE ? file->lanes : file->segments[kind])[number] =
        (struct mapped_region){mapping, region.words};
    return job_is_in_host(file->job) && !file->job->lend(region, mapping) ? -EMFILE : 0;
}

static int map_front(struct ring_file *file)
{
    const size_t size = whole_pages(sizeof *file->front);
    const int error = reserve(file, size);
    if (error != 0)
        return error;
    struct ring_front **shared = file->job->front;
    uint8_t *own_page =
        shared == NULL ? pages_map(whole_pages(1) + size) : NULL; /* see drain_front() */
    if (shared == NULL && own_page == NULL)
        return -ENOMEM;
    file->front = map_shared(shared != NULL ? (void *)*shared : own_page + whole_pages(1), size,
                             file->descriptor, 0);
    if (file->front == NULL) {
        const int failure = errno;
        pages_unmap(own_page, whole_pages(1) + size);
        return -failure;
    }
    if (shared != NULL && *shared == NULL)
        *shared = file->front;
    file->size = size;
    return 0;
}

/* The name may lead elsewhere by now, if another user can write to the directory. */
static int open_lock(struct ring_file *file)
{
    const char *path = file->elsewhere[0] != '\0' ? file->elsewhere : file->name;
    file->lock = openat(file->directory, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file->lock < 0)
        return -errno;
    if (!is_same_file(file->lock, file->descriptor))
        return -ESTALE;
    return flock(file->lock, LOCK_EX) == 0 ? 0 : -errno;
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

static int create_beside(struct ring_file *file)
{
    file->descriptor = openat(file->directory, file->name, CREATE_NEW, OWNER_ONLY);
    return file->descriptor < 0 ? -errno : 0;
}

static uint32_t file_system_of(int descriptor)
{
    struct statfs disk;
    return fstatfs(descriptor, &disk) == 0 ? (uint32_t)disk.f_type : 0;
}

/* These need new room to rewrite a page, whatever was reserved. */
static bool copies_on_write(uint32_t file_system)
{
    const uint32_t zfs = 0x2FC12FC1;
    const uint32_t bcachefs = 0xCA451A4E;
    return file_system == BTRFS_SUPER_MAGIC || file_system == zfs || file_system == bcachefs ||
           file_system == NILFS_SUPER_MAGIC;
}

/* Btrfs, which may also lie under an overlay, then rewrites in place until a snapshot is taken. */
static void ask_for_no_copies(int descriptor)
{
    int flags = 0;
    if (ioctl(descriptor, FS_IOC_GETFLAGS, &flags) == 0) {
        flags |= FS_NOCOW_FL;
        ioctl(descriptor, FS_IOC_SETFLAGS, &flags);
    }
}

/* `ring_dir` is empty for a file beside the trace. */
static int create_in(struct ring_file *file, const char *ring_dir, uint64_t recording_id)
{
    file->lock = -1;
    file->size = 0;
    file->elsewhere[0] = '\0';
    file->front = NULL;
    for (int kind = 0; kind < REGION_KINDS; kind++)
        file->counts[kind] = 0;
    int error =
        ring_dir[0] != '\0' ? create_elsewhere(file, ring_dir, recording_id) : create_beside(file);
    if (error != 0)
        return error;
    const uint32_t file_system = file_system_of(file->descriptor);
    if (file_system == BTRFS_SUPER_MAGIC || file_system == OVERLAYFS_SUPER_MAGIC)
        ask_for_no_copies(file->descriptor);
    if ((error = open_lock(file)) != 0 || (error = map_front(file)) != 0 ||
        (error = ring_file_add(file, REGION_LOG)) != 0 ||
        (error = ring_file_add(file, REGION_LANE)) != 0) {
        ring_file_remove(file);
        ring_file_close(file);
    }
    return error;
}

bool ring_file_keep(struct ring_file *file)
{
    const struct ring_lane *lane = file->lanes[0].mapping;
    file->is_spent = !job_is_in_host(file->job) && file->elsewhere[0] == '\0' &&
                     file->counts[REGION_LANE] == 1 && file->counts[REGION_LOG] == 1 &&
                     file->counts[REGION_SAMPLES] == 0 && file->job->settings->ring_words == 0 &&
                     atomic_load(&lane->head) < KEPT_LANE_WORDS;
    if (file->is_spent)
        file->job = NULL;
    return file->is_spent;
}

/* The kernel grants this lease only if nobody else has the file open or mapped. */
static bool is_ours_alone(int descriptor)
{
    return fcntl(descriptor, F_SETLEASE, F_WRLCK) == 0 &&
           fcntl(descriptor, F_SETLEASE, F_UNLCK) == 0;
}

/* A host that is killed leaves less than two of the longest events beyond what it published. */
static size_t written_bytes(uint64_t published, uint64_t capacity)
{
    const uint64_t unpublished =
        2 * (sizeof(struct record_storage) / 8 + RING_ALLOC_WORDS + RING_CLOCK_WORDS);
    return MIN(MIN(published, capacity) + unpublished, capacity) * 8;
}

/* The next host may be another user's, and must find nothing of the last. */
static void wipe(struct ring_file *file)
{
    const struct mapped_region lane = file->lanes[0];
    struct ring_lane *ring = lane.mapping;
    memset(file->segments[REGION_LOG][0].mapping, 0,
           written_bytes(atomic_load(&file->front->header.log[0].used_words), segment_words(0)));
    memset(ring, 0, sizeof *ring + written_bytes(atomic_load(&ring->head), lane.words));
    memset(file->front, 0, sizeof *file->front);
    memset(&ring->words[lane.words], 0, RING_MAX_CELLS * sizeof(struct ring_cell));
    ring->capacity = lane.words;
    file->size = whole_pages(sizeof *file->front);
    file->counts[REGION_LOG] = file->counts[REGION_LANE] = 0;
    announce(file, (struct region){REGION_LOG, segment_words(0)});
    announce(file, (struct region){REGION_LANE, lane.words});
}

/* If it fails, the spent file is gone. */
static bool use_again(struct ring_file *file, const char *name)
{
    struct stat status;
    const bool is_moved =
        file->job->settings->ring_words == 0 &&
        (file->job->settings->most_ring_words == 0 ||
         file->job->settings->most_ring_words >= file->lanes[0].words) &&
        fstat(file->descriptor, &status) == 0 &&
        (uint64_t)status.st_size == file->size + whole_pages(1) &&
        renameat2(file->directory, file->name, file->directory, name, RENAME_NOREPLACE) == 0;
    if (is_moved) {
        memcpy(file->name, name, sizeof file->name);
        file->is_spent = false;
    }
    if (is_moved && is_ours_alone(file->descriptor) && open_lock(file) == 0) {
        wipe(file);
        return true;
    }
    ring_file_remove(file);
    ring_file_close(file);
    return false;
}

int ring_file_create(struct ring_file *file, const struct drain_job *job, const char *trace_name,
                     uint64_t recording_id)
{
    char name[sizeof file->name];
    if (snprintf(name, sizeof name, "%s" RING_SUFFIX, trace_name) > NAME_MAX)
        return -ENAMETOOLONG;
    file->job = job;
    if (file->is_spent && use_again(file, name))
        return 0;
    file->directory = job->directory;
    memcpy(file->name, name, sizeof name);
    const char *ring_dir = job->settings->ring_dir;
    if (ring_dir[0] == '\0' && copies_on_write(file_system_of(job->directory)) &&
        access(MEMORY_DIRECTORY, W_OK) == 0)
        ring_dir = MEMORY_DIRECTORY;
    return create_in(file, ring_dir, recording_id);
}

static void unmap_all(const struct ring_file *file)
{
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        const struct mapped_region *regions =
            kind == REGION_LANE ? file->lanes : file->segments[kind];
        for (uint32_t i = 0; i < file->counts[kind]; i++)
            munmap(regions[i].mapping, region_bytes((struct region){kind, regions[i].words}));
    }
    if (file->front != NULL)
        munmap((uint8_t *)file->front - whole_pages(1), whole_pages(1) + sizeof *file->front);
}

void ring_file_remove(const struct ring_file *file)
{
    unlink_if_same(file->directory, file->name, file->descriptor);
    if (file->elsewhere[0] != '\0')
        unlink(file->elsewhere);
}

void ring_file_close(struct ring_file *file)
{
    if (file->is_spent || !job_is_in_host(file->job))
        unmap_all(file);
    file->is_spent = false;
    close(file->descriptor);
    close_if_open(file->lock);
}

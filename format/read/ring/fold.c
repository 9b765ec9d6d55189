#include "format/read/ring/fold.h"

#include "format/read/catalog.h"
#include "format/read/companions.h"
#include "format/read/ring/image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* The file with the newest stored chunk, which is where a torn one follows. */
static const struct chunk_file *newest_file(const struct catalog *catalog)
{
    for (size_t i = catalog->chunks.count; i > 0; i--) {
        if (catalog->chunks.items[i - 1].file != &catalog->recovered)
            return catalog->chunks.items[i - 1].file;
    }
    return catalog->file_count > 0 ? &catalog->files[0] : NULL;
}

static bool append_recovered(const struct catalog *catalog, struct error *error)
{
    const struct chunk_file *file = newest_file(catalog);
    const char *path = file != NULL ? file->path : catalog->trace_path;
    const off_t end = file != NULL ? (off_t)file->whole_size : 0;
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool done = descriptor >= 0 && ftruncate(descriptor, end) == 0 &&
                lseek(descriptor, end, SEEK_SET) == end;
    for (off_t copied = 0; done && copied < (off_t)catalog->recovered.size;)
        done = sendfile(descriptor, catalog->recovered.descriptor, &copied,
                        catalog->recovered.size - (size_t)copied) > 0;
    if (descriptor >= 0 && close(descriptor) != 0)
        done = false;
    return done || error_set(error, "%s: %s", path, strerror(errno));
}

/* A flight recorder that was killed as it reused a file leaves the torn chunk there, not after the
 * newest. The ring file makes up for it. */
static bool clear_torn_files(const struct catalog *catalog, struct error *error)
{
    for (unsigned i = 0; i < catalog->file_count; i++) {
        const struct chunk_file *file = &catalog->files[i];
        if (file->whole_size == 0 && file->size > 0 && truncate(file->path, 0) != 0)
            return error_set(error, "%s: %s", file->path, strerror(errno));
    }
    return true;
}

/* Folding would lose the only copy of whatever a damaged ring file still holds. */
static bool check_ring(const struct catalog *catalog, struct error *error)
{
    for (size_t i = 0; i < catalog->problems.count; i++) {
        const struct trace_problem *problem = &catalog->problems.entries[i];
        if (strcmp(problem->kind, "damaged_ring") == 0)
            return error_set(error, "%s: %s; both files are left as they are", catalog->trace_path,
                             problem->message);
    }
    return true;
}

static bool fold(struct catalog *catalog, struct error *error)
{
    if (!check_ring(catalog, error))
        return false;
    if (catalog->recovered.size > 0 &&
        (!clear_torn_files(catalog, error) || !append_recovered(catalog, error)))
        return false;
    ring_remove_elsewhere(AT_FDCWD, catalog->ring_path,
                          catalog->chunks.items[0].header.recording_id);
    return unlink(catalog->ring_path) == 0 ||
           error_set(error, "%s: %s", catalog->ring_path, strerror(errno));
}

/* FOLD_DONE if nothing stands in the way. */
static enum fold_outcome check_owner(const char *ring_path, struct error *error)
{
    const int ring = open_for_reading(ring_path);
    if (ring < 0) {
        if (errno == ENOENT)
            return FOLD_NO_RING;
        error_set(error, "%s: %s", ring_path, strerror(errno));
        return FOLD_FAILED;
    }
    const bool is_starting = lseek(ring, 0, SEEK_END) == 0;
    const bool is_alive = ring_is_alive(ring);
    close(ring);
    return is_starting || is_alive ? FOLD_STILL_ALIVE : FOLD_DONE;
}

static enum fold_outcome fold_locked(const char *trace_path, const char *ring_path,
                                     const struct fold_witness *witness, uint64_t *recovered_events,
                                     struct error *error)
{
    struct catalog *catalog = calloc(1, sizeof *catalog);
    if (catalog == NULL) {
        error_set(error, "%s: %s", trace_path, strerror(errno));
        return FOLD_FAILED;
    }
    enum fold_outcome outcome = FOLD_FAILED;
    if (catalog_open(catalog, trace_path, witness, error)) {
        if (!catalog->has_ring && access(ring_path, F_OK) != 0)
            outcome = FOLD_NO_RING; /* its process stopped cleanly just now */
        else if (fold(catalog, error))
            outcome = FOLD_DONE;
    }
    *recovered_events = catalog->totals.recovered_events;
    catalog_release(catalog);
    free(catalog);
    return outcome;
}

enum fold_outcome trace_fold(const char *path, const struct fold_witness *witness,
                             uint64_t *recovered_events, struct error *error)
{
    *recovered_events = 0;
    char *trace_path = trace_path_of(path);
    char *ring_path = NULL;
    if (trace_path == NULL || asprintf(&ring_path, "%s" RING_SUFFIX, trace_path) < 0) {
        free(trace_path);
        error_set(error, "%s: %s", path, strerror(ENOMEM));
        return FOLD_FAILED;
    }
    enum fold_outcome outcome = check_owner(ring_path, error);
    /* Waits for another fold, or for a collector that is finishing the trace. */
    const int lock = outcome == FOLD_DONE ? open_for_reading(trace_path) : -1;
    if (lock >= 0) {
        flock(lock, LOCK_EX);
        outcome = check_owner(ring_path, error);
    }
    if (outcome == FOLD_DONE)
        outcome = fold_locked(trace_path, ring_path, witness, recovered_events, error);
    if (lock >= 0)
        close(lock);
    free(ring_path);
    free(trace_path);
    return outcome;
}

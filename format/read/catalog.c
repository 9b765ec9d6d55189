#include "format/read/catalog.h"

#include "format/read/companions.h"
#include "format/read/ring/image.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SCAN_ATTEMPTS = 3
};

static bool fail(struct error *error, const char *path, int cause)
{
    return error_set(error, "%s: %s", path, strerror(cause));
}

static bool measure(struct chunk_file *file, struct error *error)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return fail(error, file->path, errno);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s: not a regular file", file->path);
    file->size = (uint64_t)status.st_size;
    return true;
}

static struct chunk_header first_header(const struct chunk_file *file)
{
    struct chunk_header header = {0};
    read_at(file->descriptor, &header, sizeof header, 0);
    return header;
}

/* A running flight recorder may reuse the file during a scan, which then sees damage that is none.
 * After a few such scans the file is left out, like one that was rotated away. */
static bool scan_settled(struct catalog *catalog, struct chunk_file *file, const char *where,
                         struct error *error)
{
    const struct problems problems = catalog->problems;
    const size_t chunk_count = catalog->chunks.count;
    for (int attempt = 0; attempt < SCAN_ATTEMPTS; attempt++) {
        const struct chunk_header before = first_header(file);
        if (!measure(file, error))
            return false;
        if (memcmp(&before, &file->first, sizeof before) != 0 || file->size < file->whole_size)
            file->whole_size = 0;
        file->first = before;
        if (!chunk_file_scan(file, &catalog->tools, &catalog->chunks, &catalog->problems, where,
                             error))
            return false;
        const struct chunk_header after = first_header(file);
        if (memcmp(&before, &after, sizeof before) == 0)
            break;
        catalog->problems = problems;
        catalog->chunks.count = chunk_count;
    }
    return true;
}

/* Takes the descriptor and the path. One that was scanned before keeps how far that got. */
static struct chunk_file *keep_file(struct catalog *catalog, int descriptor, char *path)
{
    struct chunk_file *file = catalog->files;
    while (file < catalog->files + catalog->file_count && strcmp(file->path, path) != 0)
        file++;
    if (file == catalog->files + catalog->file_count) {
        catalog->file_count++;
    } else {
        close(file->descriptor);
        free(file->path);
    }
    file->descriptor = descriptor;
    file->path = path;
    return file;
}

/* Takes the path. A file that is missing is passed over. */
static bool scan_file(struct catalog *catalog, char *path, bool is_part, struct error *error)
{
    const int descriptor = path == NULL ? -1 : open_for_reading(path);
    if (descriptor < 0) {
        const bool missing =
            errno == ENOENT || fail(error, path != NULL ? path : catalog->trace_path, errno);
        free(path);
        return missing;
    }
    struct chunk_file *file = keep_file(catalog, descriptor, path);
    if (!scan_settled(catalog, file, is_part ? basename(path) : "", error))
        return false;
    catalog->totals.bytes += file->size;
    catalog->totals.files += file->size > 0;
    return true;
}

static bool scan_parts(struct catalog *catalog, const struct ring_image *ring, struct error *error)
{
    for (int number = 1; number < MAX_TRACE_FILES; number++) {
        char *path = NULL;
        uint64_t id = 0;
        if (asprintf(&path, "%s.%d", catalog->trace_path, number) < 0)
            return fail(error, catalog->trace_path, ENOMEM);
        const bool knows_id = catalog->chunks.count > 0 || ring != NULL;
        const uint64_t own_id = catalog->chunks.count > 0
                                    ? catalog->chunks.items[0].header.recording_id
                                    : (ring != NULL ? ring->header->recording_id : 0);
        /* A file of that name may be another trace, or none. */
        const bool is_ours = peek_recording_id(path, &id)
                                 ? !knows_id || id == own_id
                                 : strstr(basename(path), ".passtrace.") != NULL;
        if (!is_ours)
            free(path);
        else if (!scan_file(catalog, path, true, error))
            return false;
    }
    return true;
}

bool catalog_scan_again(struct catalog *catalog, const struct ring_image *ring, struct error *error)
{
    catalog->totals.bytes = catalog->totals.files = 0;
    return scan_file(catalog, strdup(catalog->trace_path), false, error) &&
           scan_parts(catalog, ring, error);
}

int chunks_by_sequence(const void *left, const void *right)
{
    const uint64_t a = ((const struct chunk_place *)left)->header.sequence;
    const uint64_t b = ((const struct chunk_place *)right)->header.sequence;
    return (a > b) - (a < b);
}

/* Keeps the chunks of the first one's recording, each once. */
static void put_in_order(struct catalog *catalog)
{
    chunk_list *chunks = &catalog->chunks;
    if (chunks->count == 0)
        return;
    const uint64_t id = chunks->items[0].header.recording_id;
    size_t kept = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        if (chunks->items[i].header.recording_id == id)
            chunks->items[kept++] = chunks->items[i];
        else
            problems_add(&catalog->problems, PROBLEM_FOREIGN_CHUNKS, 1,
                         "chunks of another recording, from byte %" PRIu64 " on, were skipped",
                         chunks->items[i].offset);
    }
    qsort(chunks->items, kept, sizeof chunks->items[0], chunks_by_sequence);
    chunks->count = 1;
    for (size_t i = 1; i < kept; i++) {
        if (chunks_by_sequence(&chunks->items[i], &chunks->items[chunks->count - 1]) != 0)
            chunks->items[chunks->count++] = chunks->items[i];
    }
}

void catalog_note_invalid(struct catalog *catalog, const struct chunk_place *chunk)
{
    problems_add(&catalog->problems, PROBLEM_INVALID_CHUNK, 1,
                 "the chunk at byte %" PRIu64
                 " of %s breaks the format, and was skipped from there",
                 chunk->offset, basename(chunk->file->path));
}

enum chunk_load catalog_load(struct catalog *catalog, const struct chunk_place *chunk,
                             uint32_t wanted, struct chunk_parts *parts, struct error *error)
{
    const enum chunk_load result = chunk_load(chunk, &catalog->tools, wanted, parts, error);
    if (result == CHUNK_INVALID)
        catalog_note_invalid(catalog, chunk);
    if (result == CHUNK_CHANGED)
        problems_add(&catalog->problems, PROBLEM_ROTATED, 1,
                     "older events were rotated away while the trace was read");
    return result;
}

/* Whether the trace has its last word already, so that a ring file has nothing to add. */
static bool is_complete(struct catalog *catalog)
{
    if (catalog->chunks.count == 0)
        return false;
    struct chunk_parts parts = {0};
    struct error unused;
    bool complete = false;
    if (chunk_load(&catalog->chunks.items[catalog->chunks.count - 1], &catalog->tools,
                   1U << PART_FACTS, &parts, &unused) == CHUNK_LOADED) {
        int64_t values[RECORD_MAX_VALUES];
        struct record fact;
        while (cursor_record(&parts.parts[PART_FACTS], values, &fact)) {
            if (fact.kind == RECORD_ENDING)
                complete = record_value(&fact, ENDING_HOW, ENDING_RUNNING) != ENDING_RUNNING;
        }
    }
    free(parts.bytes.items);
    return complete;
}

/* Of the trace's own file, before any other is scanned. */
static bool was_never_rotated(struct catalog *catalog)
{
    const chunk_list *chunks = &catalog->chunks;
    return chunks->count > 0 && chunks->items[0].header.sequence == 0 &&
           chunks->items[chunks->count - 1].header.sequence == chunks->count - 1 &&
           is_complete(catalog);
}

/* Whether the drain wrote chunks that the trace no longer has. A lane without any may have been
 * rotated away, which the sequence numbers tell. */
static bool lacks_last_chunks(const struct catalog *catalog, const struct ring_image *ring,
                              const uint64_t *lane_ends)
{
    const bool starts_late =
        catalog->chunks.count > 0 && catalog->chunks.items[0].header.sequence > 0;
    bool lacks = false;
    for (size_t i = 0; i < ring->lanes.count; i++) {
        const uint64_t end = lane_ends[ring->lanes.items[i].number];
        lacks = lacks || (end < ring->lanes.items[i].start.position && !(end == 0 && starts_late));
    }
    return lacks && !ring->is_alive && ring->header->losses[LOSS_WRITE_FAILED] == 0;
}

bool catalog_join_ring(struct catalog *catalog, const struct ring_image *ring,
                       const struct fold_witness *witness, struct error *error)
{
    chunk_list *chunks = &catalog->chunks;
    if (chunks->count > 0 && chunks->items[0].header.recording_id != ring->header->recording_id) {
        problems_add(&catalog->problems, PROBLEM_DAMAGED_RING, 1,
                     "the ring file beside it is of another recording, and was not used");
        return true;
    }
    catalog->has_ring = true;
    catalog->ring_is_alive = ring->is_alive;
    if (is_complete(catalog))
        return true;

    uint64_t lane_ends[MAX_LANES] = {0};
    struct recovery recovery = {.lane_ends = lane_ends, .ending = ENDING_DIED, .ending_code = -1};
    for (size_t i = 0; i < chunks->count; i++) {
        const struct chunk_header *header = &chunks->items[i].header;
        if (header->type == CHUNK_EVENTS && header->ring_end > lane_ends[header->lane])
            lane_ends[header->lane] = header->ring_end;
        recovery.next_sequence = header->sequence + 1;
    }
    recovery.next_sequence += lacks_last_chunks(catalog, ring, lane_ends);
    if (witness != NULL && witness->pid == ring->header->pid) {
        const int status = witness->wait_status;
        recovery.ending = WIFSIGNALED(status) ? ENDING_DIED : ENDING_EXITED;
        recovery.ending_code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    }

    struct chunk_file *file = &catalog->recovered;
    file->path = catalog->ring_path;
    file->descriptor = recovery.output = memfd_create("passtrace", MFD_CLOEXEC);
    if (file->descriptor < 0 || !ring_image_recover(ring, &recovery, &catalog->problems))
        return fail(error, catalog->ring_path, errno);
    const size_t stored = chunks->count;
    if (!measure(file, error) ||
        !chunk_file_scan(file, &catalog->tools, chunks, &catalog->problems, "the ring file", error))
        return false;
    for (size_t i = stored; i < chunks->count; i++)
        catalog->totals.recovered_events += chunks->items[i].header.event_count;
    catalog->totals.ring_path = catalog->ring_path;
    return true;
}

bool catalog_read_ring(struct catalog *catalog, struct ring_image *ring, bool *usable,
                       struct error *error)
{
    const int descriptor = open_for_reading(catalog->ring_path);
    if (descriptor < 0)
        return errno == ENOENT || errno == ENAMETOOLONG || fail(error, catalog->ring_path, errno);
    const enum ring_read result =
        ring_image_read(ring, descriptor, catalog->ring_path, &catalog->problems, error);
    close(descriptor);
    if (result == RING_UNUSABLE && !ring->is_alive)
        problems_add(&catalog->problems, PROBLEM_DAMAGED_RING, 1,
                     "the ring file has no valid header, and was not used");
    *usable = result == RING_READ;
    return result != RING_FAILED;
}

static bool explain_emptiness(const struct catalog *catalog, const char *path, struct error *error)
{
    const struct chunk_file *file = &catalog->files[0];
    if (access(path, F_OK) != 0)
        return fail(error, path, errno);
    if (catalog->file_count == 0)
        return error_set(error, "%s: not a passtrace ring file, or one that is cut short", path);
    if (file->size == 0)
        return error_set(error, "%s: the file is empty", file->path);
    if (file->whole_size == 0)
        return error_set(error, "%s: truncated: it ends at byte %" PRIu64 ", in its first chunk",
                         file->path, file->size);
    uint64_t id = 0;
    return error_set(error, "%s: %s", file->path,
                     peek_recording_id(file->path, &id) ? "damaged: it has no valid chunk"
                                                        : "not a passtrace trace");
}

bool catalog_open(struct catalog *catalog, const char *path, const struct fold_witness *witness,
                  struct error *error)
{
    catalog->recovered.descriptor = -1;
    catalog->trace_path = trace_path_of(path);
    if (catalog->trace_path == NULL || !chunk_tools_init(&catalog->tools))
        return fail(error, path, ENOMEM);
    const bool is_renamed_ring = strcmp(catalog->trace_path, path) == 0 && ring_file_pid(path) >= 0;
    if (asprintf(&catalog->ring_path, "%s%s", catalog->trace_path,
                 is_renamed_ring ? "" : RING_SUFFIX) < 0) {
        catalog->ring_path = NULL;
        return fail(error, path, ENOMEM);
    }

    struct ring_image ring = {0};
    bool has_ring = false;
    bool done = catalog_read_ring(catalog, &ring, &has_ring, error);
    if (done && !is_renamed_ring)
        done = scan_file(catalog, strdup(catalog->trace_path), false, error) &&
               (was_never_rotated(catalog) || scan_parts(catalog, has_ring ? &ring : NULL, error));
    if (done)
        put_in_order(catalog);
    if (done && has_ring)
        done = catalog_join_ring(catalog, &ring, witness, error);
    ring_image_release(&ring);
    if (done && catalog->chunks.count == 0)
        return explain_emptiness(catalog, path, error);
    catalog_count(catalog);
    return done;
}

void catalog_count(struct catalog *catalog)
{
    catalog->totals.chunks = catalog->chunks.count;
    catalog->totals.events = 0;
    for (size_t i = 0; i < catalog->chunks.count; i++)
        catalog->totals.events += catalog->chunks.items[i].header.event_count;
}

void catalog_release(struct catalog *catalog)
{
    for (unsigned i = 0; i < catalog->file_count; i++) {
        close(catalog->files[i].descriptor);
        free(catalog->files[i].path);
    }
    if (catalog->recovered.descriptor >= 0)
        close(catalog->recovered.descriptor);
    chunk_tools_release(&catalog->tools);
    free(catalog->chunks.items);
    free(catalog->trace_path);
    free(catalog->ring_path);
}

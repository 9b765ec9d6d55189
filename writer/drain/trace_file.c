#include "writer/drain/trace_file.h"

#include "writer/core/common/clock.h"
#include "writer/core/common/path_pattern.h"
#include "writer/drain/directory_budget.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

struct creation {
    struct trace_file *trace;
    struct ring_file *ring;
    const struct drain_job *job;
};

/* A descriptor, or -errno. */
static int create_file(const struct trace_file *trace, unsigned number, const struct drain_job *job)
{
    char name[NAME_MAX + 1];
    if (!trace_part_name(name, trace->name, number))
        return -ENAMETOOLONG;
    const int descriptor = openat(trace->directory, name, CREATE_NEW, OWNER_ONLY);
    if (descriptor < 0)
        return -errno;
    /* Tells a directory's budget that we are alive, even where our ring file cannot be seen. */
    if (number == 0)
        fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    /* Keeps `passtrace recover` off the trace while a collector finishes it for a host that is
     * gone. */
    if (number == 0 && !job_is_in_host(job))
        flock(descriptor, LOCK_EX | LOCK_NB);
    return descriptor;
}

static int add_file(struct trace_file *trace, const struct drain_job *job)
{
    const int descriptor = create_file(trace, trace->count, job);
    if (descriptor < 0)
        return descriptor;
    trace->descriptors[trace->count++] = descriptor;
    return 0;
}

int trace_file_replace(struct trace_file *trace, unsigned number, const struct drain_job *job)
{
    const int descriptor = create_file(trace, number, job);
    if (descriptor < 0)
        return descriptor;
    close(trace->descriptors[number]);
    trace->descriptors[number] = descriptor;
    trace->sizes[number] = 0;
    return 0;
}

static int create_all(void *context, const char *name)
{
    const struct creation *creation = context;
    struct trace_file *trace = creation->trace;
    /* First, so that neither a full disk nor a crash right after the start gets in its way. */
    if (creation->job->settings->dir_max_size != 0 && trace->name[0] == '\0')
        directory_trim(trace->directory, "", creation->job->settings, NULL, NULL);
    memcpy(trace->name, name, strlen(name) + 1);
    int error = 0;
    while (error == 0 && trace->count < (trace->file_budget != 0 ? MAX_TRACE_FILES : 1))
        error = add_file(trace, creation->job);
    if (error == 0)
        error = ring_file_create(creation->ring, creation->job, name, trace->recording_id);
    if (error != 0)
        trace_file_remove(trace);
    return error;
}

int trace_file_create(struct trace_file *trace, struct ring_file *ring, const struct drain_job *job)
{
    *trace = (struct trace_file){.directory = job->directory};
    /* The id need only differ between recordings, so the time will do early in a boot. */
    trace->recording_id = (uint64_t)clock_ns(CLOCK_REALTIME) ^ (uint64_t)job->host.pid << 40;
    (void)!getrandom(&trace->recording_id, sizeof trace->recording_id, GRND_NONBLOCK);
    trace->file_budget = job->settings->max_size / MAX_TRACE_FILES;
    return path_pattern_create(job->settings->file, job->host, job->directory, create_all,
                               &(struct creation){trace, ring, job});
}

int trace_file_append(struct trace_file *trace, struct chunk_builder *builder)
{
    if (!chunk_seal(builder, trace->recording_id, trace->next_sequence))
        return -ENOMEM;
    const struct buffer *chunk = &builder->sealed;
    const int descriptor = trace->descriptors[trace->current];
    uint64_t *size = &trace->sizes[trace->current];
    const int error = write_all_at(descriptor, chunk->bytes, chunk->size, *size);
    if (error != 0) {
        /* If even this fails, the next chunk is written over the torn one. */
        (void)!ftruncate(descriptor, (off_t)*size);
        return error;
    }
    *size += chunk->size;
    trace->next_sequence++;
    if (chunk->size > trace->largest_chunk)
        trace->largest_chunk = chunk->size;
    return 0;
}

struct trace_place trace_file_end(const struct trace_file *trace)
{
    return (struct trace_place){trace->rotations, trace->next_sequence, trace->current,
                                trace->sizes[trace->current]};
}

bool trace_file_has(const struct trace_file *trace, struct trace_place place)
{
    return trace->rotations - place.rotations < trace->count &&
           trace->sizes[place.file] > place.offset;
}

/* Full once the next chunk and the file's last might not fit. But every file gets new events for
 * half of its budget, however large its preamble is. */
bool trace_file_is_full(const struct trace_file *trace)
{
    const uint64_t size = trace->sizes[trace->current];
    return trace->file_budget != 0 && size + 2 * trace->largest_chunk > trace->file_budget &&
           size - trace->preamble_size >= trace->file_budget / 2;
}

unsigned trace_file_oldest(const struct trace_file *trace)
{
    return (trace->current + 1) % trace->count;
}

void trace_file_reuse_oldest(struct trace_file *trace)
{
    trace->current = trace_file_oldest(trace);
    trace->sizes[trace->current] = 0;
    trace->largest_chunk = 0;
    trace->rotations++;
    /* If this fails, what is left of the old chunks is reported as damage. */
    (void)!ftruncate(trace->descriptors[trace->current], 0);
}

bool trace_file_give_up_oldest(struct trace_file *trace)
{
    /* The current file and the one before it stay, in case the room goes to somebody else. */
    for (unsigned age = trace->count - 1; age >= 2; age--) {
        const unsigned number = (trace->current + trace->count - age) % trace->count;
        if (trace->sizes[number] > 0) {
            trace->sizes[number] = 0;
            return ftruncate(trace->descriptors[number], 0) == 0;
        }
    }
    return false;
}

void trace_file_end_preamble(struct trace_file *trace)
{
    trace->preamble_size = trace->sizes[trace->current];
}

static void remove_file(const struct trace_file *trace, unsigned number)
{
    char name[NAME_MAX + 1];
    if (trace_part_name(name, trace->name, number))
        unlink_if_same(trace->directory, name, trace->descriptors[number]);
}

void trace_file_remove_unused(const struct trace_file *trace)
{
    for (unsigned number = trace->current + 1; number < trace->count; number++) {
        if (trace->sizes[number] == 0)
            remove_file(trace, number);
    }
}

void trace_file_remove(struct trace_file *trace)
{
    for (unsigned number = trace->count; number > 0; number--)
        remove_file(trace, number - 1);
    trace_file_close(trace);
}

void trace_file_close(struct trace_file *trace)
{
    for (; trace->count > 0; trace->count--)
        close(trace->descriptors[trace->count - 1]);
}

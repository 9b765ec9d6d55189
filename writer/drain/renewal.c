#include "writer/drain/renewal.h"

#include "writer/core/common/clock.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool was_removed(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_nlink == 0;
}

/* Under the same descriptor, which a collector's drains share. Anybody may have taken the name. */
static void renew_directory(const struct drain_job *job)
{
    char path[PATH_MAX];
    if (path_pattern_directory(job->settings->file, job->host, path) != 0)
        return;
    path[strlen(path) - 1] = '\0'; /* with its slash, a link would be followed */
    mkdirat(AT_FDCWD, path, S_IRWXU);
    const int directory = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fstat(directory, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0))
        dup3(directory, job->directory, O_CLOEXEC);
    close_if_open(directory);
}

static bool renew_trace(struct output *output)
{
    struct trace_file *trace = &output->trace;
    /* A snapshot is copied from the old descriptors. */
    for (enum snapshot_kind kind = 0; kind < SNAPSHOT_KINDS; kind++) {
        if (output->snapshots[kind].is_active)
            return false;
    }
    unsigned renewed = 0;
    bool lacks_start = false;
    for (unsigned number = 0; number < trace->count; number++) {
        if (was_removed(trace->descriptors[number]) &&
            trace_file_replace(trace, number, output->ring.job) == 0) {
            renewed++;
            lacks_start |= number == trace->current;
        }
    }
    if (renewed == 0)
        return false;
    trace->rotations += MAX_TRACE_FILES; /* no earlier place is to be trusted */
    if (renewed == trace->count)
        trace->current = 0;
    if (lacks_start)
        output_begin_file(output);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    buffer_put_record(output_begin_facts(output),
                      &(struct record){.kind = RECORD_RENEWAL, .values = &now, .value_count = 1});
    output->encoder.builder.header.lane = RENEWAL_MARK;
    output_end_facts(output);
    return true;
}

/* A link that is there already stays. */
static void renew_ring(const struct ring_file *ring)
{
    const bool is_elsewhere = ring->elsewhere[0] != '\0';
    struct stat status;
    if (is_elsewhere && fstatat(ring->directory, ring->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        (void)!symlinkat(ring->elsewhere, ring->directory, ring->name);
    if (!was_removed(ring->descriptor))
        return;
    /* A drain thread has descriptors of its own. */
    char target[64];
    snprintf(target, sizeof target, "/proc/%d/task/%d/fd/%d", (int)getpid(),
             (int)(job_is_in_host(ring->job) ? gettid() : getpid()), ring->descriptor);
    (void)!symlinkat(target, ring->directory, is_elsewhere ? ring->elsewhere : ring->name);
}

bool renew_removed_files(struct output *output)
{
    if (was_removed(output->ring.job->directory))
        renew_directory(output->ring.job);
    const bool is_renewed = renew_trace(output);
    renew_ring(&output->ring);
    return is_renewed;
}

#include "writer/trace_file.h"

#include "writer/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_NAME_ATTEMPTS = 1000000
};

static int create_pair(struct trace_file *trace, struct ring_file *ring, const char *name)
{
    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;
    memcpy(trace->name, name, strlen(name) + 1);
    trace->descriptor = openat(trace->directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (trace->descriptor < 0)
        return -errno;
    const int error = ring_file_create(ring, trace->directory, name);
    if (error != 0) {
        trace_file_remove(trace);
        close(trace->descriptor);
    }
    return error;
}

/* A numbered name beside a directory or a device is not what anybody meant. */
static int refuse_special(int directory, const char *name)
{
    struct stat status;
    if (name[0] == '\0')
        return -EISDIR;
    if (fstatat(directory, name, &status, 0) != 0 || S_ISREG(status.st_mode))
        return 0;
    return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
}

int trace_file_create(struct trace_file *trace, struct ring_file *ring,
                      const struct settings *settings)
{
    char path[PATH_MAX];
    int error = settings_trace_path(settings, 0, path);
    if (error != 0)
        return error;
    char *name = strrchr(path, '/') + 1;
    const char first = *name;
    *name = '\0';
    trace->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    *name = first;
    error = trace->directory < 0 ? -errno : refuse_special(trace->directory, name);
    if (error != 0)
        return error;

    /* The id need only differ between recordings, so the time will do early in a boot. */
    trace->recording_id = (uint64_t)clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    (void)!getrandom(&trace->recording_id, sizeof trace->recording_id, GRND_NONBLOCK);

    error = create_pair(trace, ring, name);
    for (unsigned attempt = 1; error == -EEXIST && attempt < MAX_NAME_ATTEMPTS; attempt++) {
        error = settings_trace_path(settings, attempt, path);
        if (error == 0)
            error = create_pair(trace, ring, name);
    }
    return error;
}

int trace_file_append(struct trace_file *trace, struct chunk_builder *builder)
{
    if (!chunk_seal(builder, trace->recording_id, trace->next_sequence))
        return -ENOMEM;
    const struct buffer *chunk = &builder->sealed;
    const int error = write_all_at(trace->descriptor, chunk->bytes, chunk->size, trace->size);
    if (error != 0) {
        /* If even this fails, the next chunk is written over the torn one. */
        (void)!ftruncate(trace->descriptor, (off_t)trace->size);
        return error;
    }
    trace->size += chunk->size;
    trace->next_sequence++;
    return 0;
}

void trace_file_remove(const struct trace_file *trace)
{
    unlinkat(trace->directory, trace->name, 0);
}

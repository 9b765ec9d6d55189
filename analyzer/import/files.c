#include "analyzer/import/files.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"
#include "analyzer/import/packed/packing.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STREAM_WAIT_MS = 100 /* between two reports of progress on a silent pipe */
};

void message_list_free(message_list *messages)
{
    for (size_t index = 0; index < messages->count; index++)
        free(messages->items[index]);
    ARRAY_FREE(messages);
}

void input_file_free(struct input_file *file)
{
    free(file->path);
    free(file->name);
    if (file->spool >= 0)
        close(file->spool);
}

void input_files_free(input_files *files)
{
    for (size_t index = 0; index < files->count; index++)
        input_file_free(&files->items[index]);
    ARRAY_FREE(files);
}

const char *input_file_cause(const struct input_file *file, const struct error *error)
{
    const size_t size = strlen(file->path);
    const bool has_path = strncmp(error->message, file->path, size) == 0 &&
                          strncmp(error->message + size, ": ", 2) == 0;
    return has_path ? error->message + size + 2 : error->message;
}

static void add_file(input_files *files, const char *path, bool named)
{
    ARRAY_PUSH(files, (struct input_file){memory_format("%s", path), memory_format("%s", path), -1,
                                          named, ORIGIN_PLAIN});
}

static bool copy_stream(int source, const char *name, int spool, const struct load_options *options,
                        struct error *error)
{
    char buffer[1 << 16];
    for (uint64_t copied = 0;;) {
        if (options->progress != NULL && !options->progress(options->context, copied, 0))
            return error_set(error, "cancelled");
        const int ready = poll(&(struct pollfd){.fd = source, .events = POLLIN}, 1, STREAM_WAIT_MS);
        const ssize_t size = ready > 0 ? read(source, buffer, sizeof buffer) : -1;
        if (ready == 0 || (size < 0 && (errno == EINTR || errno == EAGAIN)))
            continue;
        if (size <= 0)
            return size == 0 || error_set(error, "%s: %s", name, strerror(errno));
        for (ssize_t done = 0; done < size;) {
            const ssize_t put = write(spool, buffer + done, (size_t)(size - done));
            if (put < 0)
                return error_set(error, "%s: cannot copy it to %s: %s", name, scratch_directory(),
                                 strerror(errno));
            done += put;
        }
        copied += (uint64_t)size;
    }
}

/* Readers seek, so a stream is copied to a file first. */
static bool add_stream(input_files *files, int source, const char *name,
                       const struct load_options *options, struct error *error)
{
    if (isatty(source))
        return error_set(error, "%s: is a terminal, not a trace", name);
    const int spool = scratch_open(error);
    if (spool < 0)
        return false;
    ARRAY_PUSH(files, (struct input_file){memory_format("/proc/self/fd/%d", spool),
                                          memory_format("%s", name), spool, true, ORIGIN_PLAIN});
    return copy_stream(source, name, spool, options, error);
}

static bool add_pipe(input_files *files, const char *path, const struct load_options *options,
                     struct error *error)
{
    /* It is poll() that waits for the first writer, so that the wait can be cancelled. */
    const int source = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    const bool added = add_stream(files, source, path, options, error);
    close(source);
    return added;
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
    return strverscmp((*left)->fts_name, (*right)->fts_name);
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Follows links to files, but not to directories: those can lead anywhere, or in circles. */
static bool add_directory(input_files *files, const char *path, message_list *problems,
                          struct error *error)
{
    char *roots[] = {memory_format("%s", path), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    free(roots[0]);
    if (walk == NULL)
        return error_set(error, "%s: %s", path, strerror(errno));
    for (const FTSENT *entry = fts_read(walk); entry != NULL; entry = fts_read(walk)) {
        const int info = entry->fts_info;
        if (info == FTS_F || (info == FTS_SL && is_regular_file(entry->fts_path)))
            add_file(files, entry->fts_path, false);
        else if (info == FTS_DNR || info == FTS_ERR || info == FTS_NS)
            ARRAY_PUSH(problems,
                       memory_format("%s: %s", entry->fts_path, strerror(entry->fts_errno)));
    }
    const bool whole = errno == 0 || error_set(error, "%s: %s", path, strerror(errno));
    fts_close(walk);
    return whole;
}

static bool add_input(input_files *files, const char *input, const struct load_options *options,
                      message_list *problems, struct error *error)
{
    if (strcmp(input, "-") == 0)
        return add_stream(files, STDIN_FILENO, "standard input", options, error);
    struct stat status;
    if (stat(input, &status) != 0)
        return error_set(error, "%s: %s", input, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return add_directory(files, input, problems, error);
    if (S_ISFIFO(status.st_mode))
        return add_pipe(files, input, options, error);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s: is not a file, a directory or a pipe", input);
    add_file(files, input, true);
    return true;
}

bool input_files_collect(const char *const *inputs, size_t count,
                         const struct load_options *options, input_files *files,
                         message_list *problems, struct error *error)
{
    if (count == 0)
        return error_set(error, "no input given");
    for (size_t index = 0; index < count; index++)
        if (!add_input(files, inputs[index], options, problems, error))
            return false;
    return true;
}

bool input_files_explain_none(const char *const *inputs, size_t count, struct error *error)
{
    struct stat status;
    const bool exists = stat(inputs[0], &status) == 0;
    if (exists && S_ISREG(status.st_mode) && packing_of_file(inputs[0]) != PACKING_NONE)
        return error_set(error, "%s: no traces in this archive%s", inputs[0],
                         count > 1 ? " or the other inputs" : "");
    if (!exists || !S_ISDIR(status.st_mode))
        return error_set(error, "%s: this file holds no events; name its trace or its directory",
                         inputs[0]);
    return error_set(error, "%s: no traces in this directory%s", inputs[0],
                     count > 1 ? " or the others" : "");
}

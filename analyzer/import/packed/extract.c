#include "analyzer/import/packed/extract.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"
#include "analyzer/base/stream.h"
#include "analyzer/import/packed/member.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 1 << 16
};

struct extraction {
    const char *path;
    const char *target;
    struct budget *budget;
    struct error *error;
    bool has_failed; /* so the error is set: the first cause is the true one */

    /* A compressed file has one of these. libarchive would not verify gzip's checksum. */
    struct stream *stream;
    struct archive *filter;
    struct file_head head; /* decompressed, and not yet taken */

    struct archive *archive;
    const char *member; /* being written, or NULL */
    char decompressed[BLOCK_SIZE];
    char block[BLOCK_SIZE];
};

static bool fail_to_read(struct extraction *job, struct archive *archive)
{
    const char *cause = libarchive.error_string(archive);
    if (!job->has_failed)
        error_set(job->error, "the %s is cut short or damaged%s%s: %s",
                  archive == job->filter ? "compressed data" : "archive", job->member ? " in " : "",
                  job->member ? job->member : "", cause ? cause : "it cannot be decoded");
    job->has_failed = true;
    return false;
}

static bool fail_to_write(struct extraction *job)
{
    const bool is_of_name = errno == ENOTDIR || errno == EISDIR || errno == ENAMETOOLONG ||
                            errno == ENOENT || errno == EEXIST || errno == EPERM;
    job->has_failed = true;
    return error_set(job->error, "cannot unpack %s to %s: %s%s", job->member ? job->member : "it",
                     scratch_directory(), strerror(errno), is_of_name ? "" : "; set TMPDIR");
}

static bool may_go_on(struct extraction *job)
{
    if (job->budget->depth == 0)
        job->budget->position =
            job->stream != NULL
                ? stream_position(job->stream)
                : (uint64_t)libarchive.filter_bytes(job->filter ? job->filter : job->archive, -1);
    job->has_failed = job->has_failed || !budget_check(job->budget, job->error);
    return !job->has_failed;
}

/* Like read(). A stream tells its failure when it is closed. */
static ssize_t decompress(struct extraction *job, char *buffer, size_t size)
{
    if (job->head.size > 0) {
        const size_t taken = job->head.size;
        memcpy(buffer, job->head.bytes, taken);
        job->head.size = 0;
        return (ssize_t)taken;
    }
    const ssize_t got = job->stream != NULL ? (ssize_t)stream_read(job->stream, buffer, size)
                                            : libarchive.read_data(job->filter, buffer, size);
    if (got < 0)
        fail_to_read(job, job->filter);
    else
        job->budget->decompressed += (uint64_t)got;
    return may_go_on(job) ? got : -1;
}

static ssize_t read_block(struct extraction *job)
{
    if (job->archive == NULL)
        return decompress(job, job->block, sizeof job->block);
    const ssize_t got = libarchive.read_data(job->archive, job->block, sizeof job->block);
    if (got < 0)
        fail_to_read(job, job->archive);
    return got;
}

static bool write_block(int file, const char *bytes, size_t size, off_t offset)
{
    /* A ring file is mostly zeros, which can stay holes. */
    if (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0)
        return true;
    for (size_t done = 0; done < size;) {
        const ssize_t put = pwrite(file, bytes + done, size - done, offset + (off_t)done);
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

static bool write_file(struct extraction *job, const char *path)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return fail_to_write(job);
    off_t size = 0;
    for (ssize_t got; !job->has_failed && (got = read_block(job)) > 0; size += got) {
        job->budget->written += (uint64_t)got;
        if (may_go_on(job) && !write_block(file, job->block, (size_t)got, size))
            fail_to_write(job);
    }
    if (!job->has_failed && ftruncate(file, size) != 0)
        fail_to_write(job);
    close(file);
    return !job->has_failed;
}

/* A failure shows when the file is made. */
static void make_parents(struct extraction *job, char *path)
{
    for (char *slash = path + strlen(job->target); (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        job->budget->members += mkdir(path, S_IRWXU) == 0;
        *slash = '/';
    }
}

/* As with tar, a member replaces an earlier one of its name. */
static bool write_member(struct extraction *job, struct archive_entry *entry)
{
    job->member = libarchive.entry_pathname(entry);
    const char *original = libarchive.entry_hardlink(entry);
    /* tar stores a file that it is given twice as a link to itself. */
    if (original != NULL && strcmp(original, job->member) == 0)
        return true;
    char *path = memory_format("%s/%s", job->target, job->member);
    if (unlink(path) != 0 && errno == ENOENT)
        make_parents(job, path);
    if (original == NULL) {
        write_file(job, path);
    } else {
        char *source = memory_format("%s/%s", job->target, original);
        struct stat status;
        /* Without a source it is a link to a member that is not wanted. */
        if (stat(source, &status) == 0) {
            job->budget->written += (uint64_t)status.st_size;
            if (link(source, path) != 0)
                fail_to_write(job);
        }
        free(source);
    }
    free(path);
    return may_go_on(job);
}

/* If not `writes`, it only checks the headers. */
static bool walk_members(struct extraction *job, enum packing packing, bool writes)
{
    for (struct archive_entry *entry;;) {
        job->member = NULL;
        const int result = libarchive.read_next_header(job->archive, &entry);
        if (result == ARCHIVE_EOF)
            break;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return fail_to_read(job, job->archive);
        job->budget->members += libarchive.entry_filetype(entry) != AE_IFDIR;
        job->has_failed = job->has_failed || !member_check(entry, job->error);
        if (!may_go_on(job) || (writes && member_is_wanted(entry) && !write_member(job, entry)))
            return false;
    }
    /* libarchive is content with a tar that stops between two members. */
    if (packing == PACKING_TAR && !job->has_failed &&
        libarchive.read_header_position(job->archive) == libarchive.filter_bytes(job->archive, 0))
        return error_set(job->error, "the archive is cut short: the mark at its end is missing");
    return !job->has_failed;
}

static la_ssize_t feed_tar(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct extraction *job = context;
    *bytes = job->decompressed;
    return decompress(job, job->decompressed, sizeof job->decompressed);
}

static bool read_archive(struct extraction *job, enum packing packing, bool writes)
{
    if (!libarchive_load(job->error))
        return false;
    if (writes && mkdir(job->target, S_IRWXU) != 0)
        return fail_to_write(job);
    struct archive *archive = job->archive = memory_checked(libarchive.read_new());
    if (packing == PACKING_ZIP) {
        libarchive.read_support_format_zip_seekable(archive);
    } else {
        libarchive.read_support_format_tar(archive);
        libarchive.read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    }
    const int opened = job->stream != NULL || job->filter != NULL
                           ? libarchive.read_open(archive, job, NULL, feed_tar, NULL)
                           : libarchive.read_open_filename(archive, job->path, BLOCK_SIZE);
    bool is_read = false;
    if (opened == ARCHIVE_OK)
        is_read = walk_members(job, packing, writes);
    else if (packing == PACKING_ZIP)
        error_set(job->error, "the archive is cut short: the list at the end of a zip is missing");
    else
        fail_to_read(job, archive);
    libarchive.read_free(archive);
    job->archive = NULL;
    return is_read;
}

/* Its headers can be had without its data, so most refusals come before anything is written. */
static bool extract_seekable(struct extraction *job, enum packing packing)
{
    const uint64_t members = job->budget->members;
    if (!read_archive(job, packing, false))
        return false;
    job->budget->members = members;
    return read_archive(job, packing, true);
}

static bool extract_decompressed(struct extraction *job)
{
    const ssize_t size = decompress(job, job->head.bytes, sizeof job->head.bytes);
    if (size < 0)
        return false;
    job->head.size = (size_t)size;
    return packing_of_head(&job->head) == PACKING_TAR ? read_archive(job, PACKING_TAR, true)
                                                      : write_file(job, job->target);
}

static bool extract_stream(struct extraction *job)
{
    struct error own;
    job->stream = stream_open(job->path, &own);
    if (job->stream != NULL) {
        stream_lift_limit(job->stream);
        const bool extracted = extract_decompressed(job);
        if (stream_close(job->stream, &own))
            return extracted;
    }
    return error_set(job->error, "%s", own.message + strlen(job->path) + strlen(": "));
}

static bool extract_filtered(struct extraction *job)
{
    if (!libarchive_load(job->error))
        return false;
    struct archive *filter = job->filter = memory_checked(libarchive.read_new());
    libarchive.read_support_filter_xz(filter);
    libarchive.read_support_filter_bzip2(filter);
    libarchive.read_support_format_raw(filter);
    struct archive_entry *entry = NULL;
    const bool is_open =
        libarchive.read_open_filename(filter, job->path, BLOCK_SIZE) == ARCHIVE_OK &&
        libarchive.read_next_header(filter, &entry) == ARCHIVE_OK;
    const bool extracted = is_open ? extract_decompressed(job) : fail_to_read(job, filter);
    libarchive.read_free(filter);
    return extracted;
}

bool extract(const char *path, enum packing packing, const char *target, struct budget *budget,
             struct error *error)
{
    /* libarchive gives names in the locale's encoding, and none that this cannot spell. */
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    const locale_t before = uselocale(utf8);
    struct extraction *job = memory_zeroed(1, sizeof *job);
    job->path = path;
    job->target = target;
    job->budget = budget;
    job->error = error;
    const bool extracted = packing == PACKING_STREAM   ? extract_stream(job)
                           : packing == PACKING_FILTER ? extract_filtered(job)
                                                       : extract_seekable(job, packing);
    free(job);
    uselocale(before);
    if (utf8 != NULL)
        freelocale(utf8);
    if (!extracted)
        scratch_remove_tree(target);
    return extracted;
}

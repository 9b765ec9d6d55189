#include "analyzer/readers/format.h"

#include "analyzer/base/stream.h"
#include "analyzer/readers/reports/lines.h"
#include "analyzer/readers/reports/prefix.h"
#include "analyzer/symbols/symbols_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define ADDRESS(format) &(format),
static const struct input_format *const formats[] = {EACH_INPUT_FORMAT(ADDRESS)};

bool file_head_read(const char *path, struct file_head *head, struct error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    const ssize_t size = read(descriptor, head->bytes, sizeof head->bytes);
    if (size < 0)
        error_set(error, "%s: %s", path, strerror(errno));
    close(descriptor);
    head->size = size > 0 ? (size_t)size : 0;
    return size >= 0;
}

struct format_names input_format_names(void)
{
    struct format_names names = {""};
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        const size_t used = strlen(names.text);
        snprintf(names.text + used, sizeof names.text - used, "%s%s", index > 0 ? ", " : "",
                 formats[index]->name);
    }
    return names;
}

const char *input_format_moved_column(const struct file_head *head)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        const char *title = formats[index]->first_column;
        if (title != NULL && memmem(head->bytes, head->size, title, strlen(title)) != NULL)
            return title;
    }
    return NULL;
}

const struct input_format *input_format_named(const char *name, struct error *error)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++)
        if (strcmp(name, formats[index]->name) == 0)
            return formats[index];
    error_set(error, "--input-format takes one of %s, not '%s'", input_format_names().text, name);
    return NULL;
}

static bool is_wanted(const struct format_search *search, const struct input_format *format)
{
    return search->wanted == NULL || search->wanted == format;
}

/* These are most of a build directory, and may quote a profile without being one. */
static bool is_source_file(const char *path)
{
    static const char *const suffixes[] = {
        ".c",  ".h",    ".cc", ".cpp",  ".cxx",   ".hh",    ".hpp", ".inc",   ".i",
        ".ii", ".s",    ".S",  ".ll",   ".d",     ".ml",    ".mli", ".scala", ".java",
        ".rs", ".hs",   ".js", ".ts",   ".map",   ".py",    ".go",  ".md",    ".rst",
        ".sh", ".html", ".mk", ".make", ".cmake", ".ninja",
    };
    const char *suffix = strrchr(path, '.');
    for (size_t index = 0; suffix != NULL && index < COUNT_OF(suffixes); index++)
        if (strcmp(suffix, suffixes[index]) == 0)
            return true;
    return false;
}

static bool find_in_lines(const struct format_search *search, format_list *found,
                          struct error *error)
{
    struct lines *lines = lines_open(search->path, NULL, error);
    if (lines == NULL)
        return false;
    lines_keep_prefixes(lines);
    const struct input_format *sought[COUNT_OF(formats)];
    size_t count = 0;
    for (size_t index = 0; index < COUNT_OF(formats); index++)
        if (formats[index]->is_sign_line != NULL && is_wanted(search, formats[index]))
            sought[count++] = formats[index];
    for (const char *line; (line = lines_next(lines)) != NULL;)
        for (size_t index = 0; index < count; index++) {
            if (sought[index] == NULL)
                continue;
            const char *own =
                sought[index]->is_told_with_prefix ? line : prefix_end(sought[index], line);
            if (own != NULL && sought[index]->is_sign_line(own)) {
                ARRAY_PUSH(found, sought[index]);
                sought[index] = NULL;
            }
        }
    return lines_close(lines, error) || found->count > 0;
}

static const struct input_format *format_of_head(const struct format_search *search,
                                                 const struct file_head *plain)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        const struct input_format *format = formats[index];
        if (format->recognizes == NULL || !is_wanted(search, format))
            continue;
        /* A native trace is itself zstd frames. */
        if ((search->named && search->wanted != NULL) ||
            format->recognizes(search->path, format == &native_format ? search->head : plain))
            return format;
    }
    return NULL;
}

bool input_formats_find(const struct format_search *search, format_list *found, struct error *error)
{
    struct stream *stream = stream_open(search->path, error);
    if (stream == NULL)
        return false;
    struct file_head plain;
    plain.size = stream_read(stream, plain.bytes, sizeof plain.bytes);
    const bool is_sound = stream_close(stream, error);
    const struct input_format *format = format_of_head(search, &plain);
    if (format != NULL) {
        ARRAY_PUSH(found, format);
        return true;
    }
    const bool may_be_log =
        search->named || (lines_are_text(&plain) && !is_source_file(search->path));
    return may_be_log ? find_in_lines(search, found, error) : is_sound;
}

bool input_is_accessory(const char *path, const struct file_head *head)
{
    return symbols_file_sniff(head->bytes, head->size) ||
           (head->size == 0 && native_format.is_companion(path));
}

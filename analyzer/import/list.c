/* Lists native traces for the commands that work on the files themselves. */
#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/import/files.h"
#include "analyzer/import/packed/packing.h"
#include "analyzer/import/packed/unpack.h"
#include "analyzer/readers/format.h"

#include <string.h>

/* A part or a ring file is read with its trace, and so alone only if that is not among `paths`. */
static bool is_read_with_its_trace(const char *path, const struct intern_table *paths)
{
    const char *suffix = strrchr(path, '.');
    return suffix != NULL && intern_find(paths, path, (size_t)(suffix - path)) != 0 &&
           native_format.is_companion(path);
}

/* One that cannot be read is listed if its name suits, so that opening it reports the cause. */
static bool is_listed(const struct input_file *file, const struct intern_table *paths)
{
    struct file_head head = {0};
    struct error ignored;
    file_head_read(file->path, &head, &ignored);
    if (file->named)
        return !input_is_accessory(file->path, &head) && !is_read_with_its_trace(file->path, paths);
    return native_format.recognizes(file->path, &head) && !native_format.is_companion(file->path);
}

static bool refuse_packed(const input_files *files, message_list *problems, struct error *error)
{
    for (size_t index = 0; index < files->count; index++) {
        const struct input_file *file = &files->items[index];
        if (!input_file_is_packed(file))
            continue;
        error_set(error, "%s: " PACKED_IS_UNCHANGEABLE, file->name);
        if (file->named)
            return false;
        ARRAY_PUSH(problems, memory_format("%s", error->message));
    }
    return true;
}

bool load_list_traces(const char *const *inputs, size_t count, const struct load_options *options,
                      input_files *traces, struct error *error)
{
    *traces = (input_files){0};
    message_list problems = {0};
    const bool collected =
        input_files_collect(inputs, count, options, traces, &problems, error) &&
        (options->in_place ? refuse_packed(traces, &problems, error)
                           : input_files_unpack(traces, options, &problems, error));
    for (size_t index = 0; index < problems.count && options->warn != NULL; index++)
        options->warn(options->context, problems.items[index]);
    message_list_free(&problems);
    if (!collected)
        return false;
    struct intern_table paths = {0};
    for (size_t index = 0; index < traces->count; index++)
        intern(&paths, traces->items[index].path, strlen(traces->items[index].path));
    size_t kept = 0;
    for (size_t index = 0; index < traces->count; index++) {
        if (is_listed(&traces->items[index], &paths))
            traces->items[kept++] = traces->items[index];
        else
            input_file_free(&traces->items[index]);
    }
    intern_free(&paths);
    traces->count = kept;
    return kept > 0 || input_files_explain_none(inputs, count, error);
}

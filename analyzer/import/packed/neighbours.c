#include "analyzer/import/packed/neighbours.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/path.h"
#include "analyzer/import/packed/packing.h"
#include "analyzer/symbols/symbols_file.h"
#include "format/chunk.h"
#include "format/read/reader.h"
#include "format/ring.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

void neighbour_link(const char *packed, const char *unpacked, const char *name)
{
    char *there = memory_format("%.*s%s", (int)(path_base(packed) - packed), packed, name);
    char *here = memory_format("%.*s%s", (int)(path_base(unpacked) - unpacked), unpacked, name);
    char *absolute = realpath(there, NULL);
    const int failed = absolute != NULL ? symlink(absolute, here) : 0;
    (void)failed; /* it is there already */
    free(absolute);
    free(here);
    free(there);
}

message_list neighbours_of(const struct input_file *file)
{
    message_list names = {0};
    struct file_head head;
    struct error ignored;
    if (!file_head_read(file->path, &head, &ignored) ||
        trace_sniff(head.bytes, head.size) != TRACE_FILE_TRACE)
        return names;
    ARRAY_PUSH(&names, memory_format(SYMBOLS_FILE_NAME));
    ARRAY_PUSH(&names, memory_format("%s" RING_SUFFIX, path_base(file->path)));
    for (int part = 1; part < MAX_TRACE_FILES; part++)
        ARRAY_PUSH(&names, memory_format("%s.%d", path_base(file->path), part));
    return names;
}

/* The size of what makes a trace's path that of its part or its ring file, or 0. */
static size_t companion_suffix_size(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix != NULL && (strcmp(suffix, RING_SUFFIX) == 0 || fnmatch(".[1-9]", suffix, 0) == 0)
               ? strlen(suffix)
               : 0;
}

static void move_beside(struct input_file *file, const char *unpacked)
{
    message_list names = neighbours_of(file);
    if (names.count == 0 && companion_suffix_size(file->path) == 0)
        return;
    ARRAY_PUSH(&names, memory_format("%s", path_base(file->path)));
    for (size_t index = 0; index < names.count; index++)
        neighbour_link(file->path, unpacked, names.items[index]);
    free(file->path);
    file->path = memory_format("%.*s%s", (int)(path_base(unpacked) - unpacked), unpacked,
                               *ARRAY_LAST(&names));
    message_list_free(&names);
}

void neighbours_reunite(input_files *files)
{
    struct intern_table traces = {0};
    ARRAY(const char *) unpacked = {0}; /* by trace: one of its files */
    ARRAY_RESERVE(&unpacked, 1);
    for (size_t index = 0; index < files->count; index++) {
        const struct input_file *file = &files->items[index];
        const char *packed = file->origin != ORIGIN_PLAIN ? packing_suffix(file->name) : NULL;
        if (packed != NULL && intern(&traces, file->name,
                                     (size_t)(packed - file->name) -
                                         companion_suffix_size(file->path)) > unpacked.count)
            ARRAY_PUSH(&unpacked, file->path);
    }
    for (size_t index = 0; unpacked.count > 0 && index < files->count; index++) {
        struct input_file *file = &files->items[index];
        if (file->origin != ORIGIN_PLAIN || file->spool >= 0)
            continue;
        const uint32_t trace = intern_find(&traces, file->name,
                                           strlen(file->name) - companion_suffix_size(file->name));
        if (trace != 0)
            move_beside(file, unpacked.items[trace - 1]);
    }
    ARRAY_FREE(&unpacked);
    intern_free(&traces);
}

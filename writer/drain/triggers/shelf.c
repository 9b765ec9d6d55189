#include "writer/drain/triggers/shelf.h"

#include "writer/drain/directory_budget.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define SNAPSHOT_INFIX ".snapshot-"
#define TRACE_EXTENSION ".passtrace"

enum {
    MAX_STEM = 200
};

void shelf_name(const struct trace_file *trace, uint32_t number, enum shelf_name kind,
                char name[NAME_MAX + 1])
{
    static const char *const endings[] = {
        [SHELF_FINAL] = "", [SHELF_EARLY] = ".early", [SHELF_HIDDEN] = ".part"};
    const char *dot = strrchr(trace->name, '.');
    const size_t stem = dot != NULL && strcmp(dot, TRACE_EXTENSION) == 0
                            ? (size_t)(dot - trace->name)
                            : strlen(trace->name);
    snprintf(name, NAME_MAX + 1, "%s%.*s" SNAPSHOT_INFIX "%" PRIu32 TRACE_EXTENSION "%s",
             kind == SHELF_HIDDEN ? "." : "", (int)(stem < MAX_STEM ? stem : MAX_STEM), trace->name,
             number, endings[kind]);
}

/* -1 if there is no such file. */
static int64_t size_of(int directory, const char *name)
{
    struct stat status;
    return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_size : -1;
}

static bool is_taken(const struct trace_file *trace, uint32_t number)
{
    char name[NAME_MAX + 1];
    for (enum shelf_name kind = SHELF_FINAL; kind <= SHELF_HIDDEN; kind++) {
        shelf_name(trace, number, kind, name);
        if (size_of(trace->directory, name) >= 0)
            return true;
    }
    return false;
}

uint32_t shelf_next_number(const struct trace_file *trace, uint32_t number)
{
    do
        number++;
    while (is_taken(trace, number));
    return number;
}

struct tally {
    int directory;
    uint64_t bytes;
    char left_out[NAME_MAX + 1];
};

static void count_file(void *context, const char *name)
{
    struct tally *tally = context;
    const char *infix = strstr(name, SNAPSHOT_INFIX);
    if (infix == NULL || strstr(infix, TRACE_EXTENSION) == NULL ||
        strcmp(name, tally->left_out) == 0)
        return;
    const int64_t size = size_of(tally->directory, name);
    if (size > 0 && __builtin_add_overflow(tally->bytes, size, &tally->bytes))
        tally->bytes = UINT64_MAX;
}

uint64_t shelf_bytes(const struct trace_file *trace, uint32_t number)
{
    struct tally tally = {.directory = trace->directory};
    shelf_name(trace, number, SHELF_EARLY, tally.left_out);
    directory_list(trace->directory, count_file, NULL, &tally);
    return tally.bytes;
}

int shelf_create(const struct trace_file *trace, uint32_t number)
{
    char name[NAME_MAX + 1];
    shelf_name(trace, number, SHELF_HIDDEN, name);
    const int descriptor = openat(trace->directory, name, CREATE_NEW, OWNER_ONLY);
    return descriptor < 0 ? -errno : descriptor;
}

int shelf_publish(const struct trace_file *trace, uint32_t number, enum shelf_name kind)
{
    char hidden[NAME_MAX + 1];
    char name[NAME_MAX + 1];
    shelf_name(trace, number, SHELF_HIDDEN, hidden);
    shelf_name(trace, number, kind, name);
    if (renameat(trace->directory, hidden, trace->directory, name) != 0)
        return -errno;
    if (kind == SHELF_FINAL)
        shelf_remove(trace, number, SHELF_EARLY);
    return 0;
}

void shelf_remove(const struct trace_file *trace, uint32_t number, enum shelf_name kind)
{
    char name[NAME_MAX + 1];
    shelf_name(trace, number, kind, name);
    unlinkat(trace->directory, name, 0);
}

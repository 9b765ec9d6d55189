/* A scan costs one stat for each file. Only a trace that might be removed is opened. */
#include "writer/drain/directory_budget.h"

#include "format/buffer.h"
#include "format/ring.h"
#include "writer/core/common/clock.h"
#include "writer/core/common/path_pattern.h"
#include "writer/drain/old_trace.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_SPARED = 64
};

struct entry {
    int64_t changed;
    char name[NAME_MAX + 1]; /* of the trace */
};

struct survey {
    int directory;
    const char *own_name;
    const char *pattern;
    void (*breathe)(void *context);
    void *context;
    uint64_t bytes;
    struct buffer traces;
    struct buffer rings;
    unsigned spared_count;
    struct entry spared[MAX_SPARED];
};

/* The length of the trace's name in the name of its ring file or part; else 0. */
static size_t companion_stem(const char *name)
{
    const char *dot = strrchr(name, '.');
    if (dot == NULL)
        return 0;
    const bool is_part = dot[1] >= '1' && dot[1] < '0' + MAX_TRACE_FILES && dot[2] == '\0';
    return is_part || strcmp(dot, RING_SUFFIX) == 0 ? (size_t)(dot - name) : 0;
}

static void note_file(void *context, const char *name)
{
    struct survey *survey = context;
    struct entry entry = {0};
    memcpy(entry.name, name, companion_stem(name));
    const bool is_companion =
        entry.name[0] != '\0' && path_pattern_matches(survey->pattern, entry.name);
    if (!is_companion)
        memcpy(entry.name, name, strnlen(name, NAME_MAX));
    struct stat status;
    if ((!is_companion && !path_pattern_matches(survey->pattern, name)) ||
        strcmp(entry.name, survey->own_name) == 0 ||
        (fstatat(survey->directory, name, &status, 0) != 0 &&
         fstatat(survey->directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0))
        return;
    survey->bytes += (uint64_t)status.st_blocks * 512;
    entry.changed = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
    if (!is_companion)
        buffer_put(&survey->traces, &entry, sizeof entry);
    else if (strcmp(name + strlen(entry.name), RING_SUFFIX) == 0)
        buffer_put(&survey->rings, &entry, sizeof entry);
}

static void pause_for_others(void *context)
{
    const struct survey *survey = context;
    if (survey->breathe != NULL)
        survey->breathe(survey->context);
}

/* By getdents64, since opendir would call the host's malloc. */
void directory_list(int directory, void (*note)(void *context, const char *name),
                    void (*breathe)(void *context), void *context)
{
    const int listing = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing < 0)
        return;
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(listing, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size; at += ((const struct dirent64 *)(entries + at))->d_reclen)
            note(context, entries + at + offsetof(struct dirent64, d_name));
        if (breathe != NULL)
            breathe(context);
    }
    close(listing);
}

/* Names that differ only in their numbers are of one program. */
static bool is_same_program(const char *a, const char *b)
{
    static const char numbering[] = "0123456789-";
    for (;; a++, b++) {
        a += strspn(a, numbering);
        b += strspn(b, numbering);
        if (*a != *b || *a == '\0')
            return *a == *b;
    }
}

/* A ring file is last changed about when its process dies. */
static void spare_latest_crashes(struct survey *survey)
{
    const struct entry *rings = (const struct entry *)survey->rings.bytes;
    for (size_t i = 0; i < survey->rings.size / sizeof *rings; i++) {
        unsigned slot = 0;
        while (slot < survey->spared_count &&
               !is_same_program(survey->spared[slot].name, rings[i].name))
            slot++;
        if (slot == MAX_SPARED ||
            (slot < survey->spared_count && survey->spared[slot].changed >= rings[i].changed) ||
            old_trace_inspect(survey->directory, rings[i].name) != OLD_TRACE_DIED)
            continue;
        survey->spared[slot] = rings[i];
        survey->spared_count += slot == survey->spared_count;
        pause_for_others(survey);
    }
}

static bool is_spared(const struct survey *survey, const char *name)
{
    for (unsigned i = 0; i < survey->spared_count; i++) {
        if (strcmp(survey->spared[i].name, name) == 0)
            return true;
    }
    return false;
}

/* A heap with the oldest on top; qsort would call malloc too. */
static void sift_down(struct entry *heap, size_t count, size_t at)
{
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].changed < heap[child].changed;
        if (heap[at].changed <= heap[child].changed)
            break;
        const struct entry parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static void remove_oldest(struct survey *survey, uint64_t excess)
{
    struct entry *heap = (struct entry *)survey->traces.bytes;
    size_t count = survey->traces.size / sizeof *heap;
    for (size_t i = count / 2; i > 0; i--)
        sift_down(heap, count, i - 1);
    for (uint64_t freed = 0; freed < excess && count > 0; sift_down(heap, count, 0)) {
        if (!is_spared(survey, heap[0].name) &&
            old_trace_inspect(survey->directory, heap[0].name) != OLD_TRACE_KEPT)
            freed += old_trace_remove(survey->directory, heap[0].name);
        heap[0] = heap[--count];
        pause_for_others(survey);
    }
}

void directory_trim(int directory, const char *own_name, const struct settings *settings,
                    void (*breathe)(void *context), void *context)
{
    struct survey survey = {directory, own_name, settings->file,
                            breathe,   context,  .bytes = settings->max_size};
    directory_list(directory, note_file, pause_for_others, &survey);
    if (survey.bytes > settings->dir_max_size && !survey.rings.failed) {
        spare_latest_crashes(&survey);
        remove_oldest(&survey, survey.bytes - settings->dir_max_size);
    }
    buffer_release(&survey.traces);
    buffer_release(&survey.rings);
}

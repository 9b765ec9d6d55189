#include "writer/preload/compilers/clang_entries.h"

#include "writer/core/common/clock.h"
#include "writer/core/common/system.h"
#include "writer/preload/sampling/sampling.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    SAVE_EVERY_NS = 10 * NS_PER_MS,
    KEPT_AT_EACH_END = 24, /* of a deeper stack */
    LONGEST_TEXT = 1024,   /* escaped */
    SMALLEST_PAGE = 4096,
    ENTRY_ROOM = 2 * LONGEST_TEXT + 256,
};

/* libstdc++'s std::string */
struct string {
    const char *data;
    size_t size;
    char inside[16];
};

/* llvm::TimeTraceProfilerEntry, to which later releases append. */
struct entry {
    int64_t start; /* on the monotonic clock */
    int64_t end;
    struct string name;
    struct string detail;
};

/* The llvm::SmallVector that the profiler begins with: of entries, or later of pointers to them. */
struct entry_stack {
    const void *items;
    uint32_t count;
};

static THREAD_LOCAL const struct entry_stack *volatile watched;

static struct {
    const char *path;
    int pid;
    int tid;
    bool holds_pointers;
    int64_t saved_at;
    size_t file_size;
    size_t size;
    char text[(2 * KEPT_AT_EACH_END + 1) * ENTRY_ROOM];
} profile;

/* A signal may come while LLVM moves its entries, so no pointer is trusted. Less than a page. */
static bool can_read(const void *start, size_t size)
{
    const uintptr_t first = (uintptr_t)start & -(uintptr_t)SMALLEST_PAGE;
    const uintptr_t last = ((uintptr_t)start + size - (size > 0)) & -(uintptr_t)SMALLEST_PAGE;
    return first != 0 && is_readable((const void *)first) &&
           (last == first || is_readable((const void *)last));
}

static const struct entry *entry_at(const struct entry_stack *stack, uint32_t index)
{
    const struct entry *entry = (const struct entry *)stack->items + index;
    if (profile.holds_pointers) {
        const struct entry *const *pointer = (const struct entry *const *)stack->items + index;
        entry = can_read(pointer, sizeof(void *)) ? *pointer : NULL;
    }
    return can_read(entry, sizeof *entry) ? entry : NULL;
}

static bool has_outermost_entry(const struct entry_stack *stack)
{
    const size_t size = strlen(OUTERMOST_ENTRY);
    const struct entry *entry = stack->count > 0 ? entry_at(stack, 0) : NULL;
    return entry != NULL && entry->name.data == entry->name.inside && entry->name.size == size &&
           memcmp(entry->name.inside, OUTERMOST_ENTRY, size) == 0 &&
           entry->detail.data == entry->detail.inside;
}

/* False while nothing is open, and for a profiler that is laid out in another way. */
static bool learn_layout(const struct entry_stack *stack)
{
    profile.holds_pointers = false;
    profile.holds_pointers = !has_outermost_entry(stack);
    return has_outermost_entry(stack);
}

#define APPEND(...)                                                \
    (profile.size += (size_t)snprintf(profile.text + profile.size, \
                                      sizeof profile.text - profile.size, __VA_ARGS__))

static void append_string(const struct string *string)
{
    const size_t size = string->size < LONGEST_TEXT ? string->size : LONGEST_TEXT;
    const size_t limit = profile.size + LONGEST_TEXT;
    if (!can_read(string->data, size))
        return;
    for (size_t i = 0; i < size && profile.size < limit; i++) {
        const unsigned char byte = (unsigned char)string->data[i];
        if (byte < ' ' || byte == '"' || byte == '\\')
            APPEND("\\u%04x", byte);
        else
            profile.text[profile.size++] = (char)byte;
    }
}

static void append_entries(const struct entry_stack *stack, int64_t origin)
{
    const uint32_t count = stack->count;
    const char *separator = "";
    for (uint32_t index = 0; index < count; index++) {
        if (index == KEPT_AT_EACH_END && count > 2 * KEPT_AT_EACH_END)
            index = count - KEPT_AT_EACH_END;
        const struct entry *entry = entry_at(stack, index);
        if (entry == NULL || entry->start < origin || entry->name.size == 0)
            break;
        APPEND("%s{\"pid\":%d,\"tid\":%d,\"ph\":\"B\",\"ts\":%" PRId64 ",\"name\":\"", separator,
               profile.pid, profile.tid, (entry->start - origin) / 1000);
        append_string(&entry->name);
        APPEND("\",\"args\":{\"detail\":\"");
        append_string(&entry->detail);
        APPEND("\"}}");
        separator = ",";
    }
}

/* One write, padded to the last one's size, so that a kill at any moment leaves a whole file. */
static void save(const struct entry_stack *stack)
{
    const bool has_entries = learn_layout(stack);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    const int64_t origin = has_entries ? entry_at(stack, 0)->start : now;
    const int64_t unix_origin = clock_ns(CLOCK_REALTIME) - (now - origin);
    profile.saved_at = now;
    profile.size = 0;
    APPEND("{\"traceEvents\":[");
    if (has_entries)
        append_entries(stack, origin);
    APPEND("],\"beginningOfTime\":%" PRId64 "}", unix_origin / 1000);
    if (profile.size < profile.file_size)
        memset(profile.text + profile.size, ' ', profile.file_size - profile.size);
    else
        profile.file_size = profile.size;
    const long file =
        system_call(SYS_openat, AT_FDCWD, (long)profile.path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW, 0);
    if (file >= 0) {
        system_call(SYS_pwrite64, file, (long)profile.text, (long)profile.file_size, 0);
        system_call(SYS_close, file, 0, 0, 0);
    }
}

void clang_entries_save_last(void *unused)
{
    (void)unused;
    const struct entry_stack *stack = watched;
    if (stack == NULL)
        return;
    /* No sample may write over what a crash has left. */
    watched = NULL;
    const int saved_errno = errno;
    save(stack);
    errno = saved_errno;
}

static void save_now_and_then(void)
{
    const struct entry_stack *stack = watched;
    if (stack != NULL && clock_ns(CLOCK_MONOTONIC) - profile.saved_at >= SAVE_EVERY_NS)
        save(stack);
}

void clang_entries_watch(const void *profiler, const char *path)
{
    profile.path = path;
    profile.pid = getpid();
    profile.tid = gettid();
    profile.file_size = 0;
    save(profiler);
    watched = profiler;
    sampling_observer = save_now_and_then;
}

void clang_entries_stop(void)
{
    sampling_observer = NULL;
    watched = NULL;
}

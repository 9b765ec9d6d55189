#include "format/notice.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_NAMES_SIZE = 200
};

const struct notice_kind notice_kinds[NOTICE_CAUSE_COUNT] = {
    [NOTICE_START_FAILED] = {"start_failed", "not recorded", "the recording could not start",
                             "record to a directory that the program can reach and write to",
                             false},
    [NOTICE_STATIC] = {"static_program", "not recorded", "it is statically linked",
                       "link it dynamically to get more than spans of its own", false},
    [NOTICE_SET_ID] = {"setuid_program", "not recorded",
                       "it gains privileges by setuid, setgid or capabilities",
                       "run it as its owner", false},
    [NOTICE_FOREIGN_LOADER] = {"foreign_program", "not recorded",
                               "it is built for another C library or processor",
                               "build it against this system's glibc", false},
    [NOTICE_NO_VARIABLES] = {"cleared_environment", "not recorded",
                             "it was started without record's variables",
                             "pass on LD_PRELOAD and the PASSTRACE_ variables", false},
    [NOTICE_PRELOAD_UNREADABLE] = {"preload_unreadable", "not recorded",
                                   "it cannot read the preload library",
                                   "install passtrace where its user and its root directory reach",
                                   false},
    [NOTICE_SECCOMP] = {"seccomp_filter", "not recorded from then on",
                        "it took a seccomp filter that forbids our calls",
                        "switch the filter off while you record", false},
    [NOTICE_SANITIZER] = {"sanitizer", "allocations not recorded", "a sanitizer replaces malloc",
                          "record a build without it", true},
    [NOTICE_ALLOCATOR_UNSEEN] = {"allocator_unseen", "leaks are unknown",
                                 "not all its calls of the allocator can be seen",
                                 "link the allocator as a shared library", true},
    [NOTICE_COLLECTOR_GONE] = {"collector_gone", "went on in another trace",
                               "record's collector was killed", "read the two together", true},
    [NOTICE_RING_DAMAGED] = {"ring_overwritten", "not recorded to its end",
                             "its ring file was cut short or written over",
                             "leave .ring files alone while they are in use", false},
    [NOTICE_NO_THREAD] = {"no_thread", "not recorded",
                          "the kernel refuses it a thread with descriptors of its own",
                          "raise its limit on threads, allow close_range, or use passtrace record",
                          false},
    [NOTICE_LOCKED_MEMORY] = {"locked_memory", "not recorded from then on",
                              "it could not lock its memory with the recorder's in it",
                              "raise ulimit -l, or lower PASSTRACE_RING_SIZE", false},
    [NOTICE_NO_CLOCK] = {"no_clock", "not recorded from then on",
                         "it switched off the cycle counter",
                         "leave PR_SET_TSC out while you record", false},
    [NOTICE_NO_SAMPLES] = {"no_timer", "a thread has no CPU samples",
                           "the kernel refuses it a timer",
                           "raise ulimit -i, or allow timer_create", false},
    [NOTICE_SIGNAL_STACK] = {"signal_stack", "a thread has no CPU samples from then on",
                             "its alternate signal stack is no safe place for them",
                             "give it one of 16 KiB that is not a local variable", false},
    [NOTICE_SIGNAL_TAKEN] = {"signal_taken", "no CPU samples from then on",
                             "it set the action of signal 32 by a system call of its own",
                             "use the C library's sigaction", false},
    [NOTICE_SAMPLING_FILTERED] = {"seccomp_timers", "no CPU samples from then on",
                                  "it took a seccomp filter that forbids timers or signal stacks",
                                  "switch the filter off while you record", false},
    [NOTICE_NO_PASSES] = {"no_passes", "passes not recorded",
                          "this build of the compiler is too old, or has no way in",
                          "use one that docs/builds.md lists, or give its own report as an input",
                          false},
    [NOTICE_NO_GCC_PLUGIN] = {"no_gcc_plugin", "only the totals of its passes",
                              "passtrace has no plugin for this gcc",
                              "for headers and functions, install its gcc-N-plugin-dev and make "
                              "passtrace again",
                              false},
    [NOTICE_NO_PROFILE] =
        {"no_profile", "passes not recorded",
         "the compiler cannot write its profile beside its trace",
         "record to a directory that it can write to, with room and a name in UTF-8", false},
};

const char *notice_remedy(enum notice_cause cause, int error)
{
    if (cause != NOTICE_START_FAILED)
        return notice_kinds[cause].remedy;
    switch (error) {
    case EMFILE:
    case ENFILE:
        return "raise ulimit -n";
    case ENOMEM:
        return "raise ulimit -v, or lower PASSTRACE_RING_SIZE";
    case EFBIG:
        return "raise ulimit -f, or lower PASSTRACE_RING_SIZE";
    case EAGAIN:
        return "raise ulimit -u";
    case ENOSPC:
    case EDQUOT:
        return "make room on that disk, or lower PASSTRACE_RING_SIZE";
    default:
        return notice_kinds[cause].remedy;
    }
}

struct notice notice_make(enum notice_cause cause, const char *path, int32_t pid, int error)
{
    struct notice notice = {.cause = (int32_t)cause, .pid = pid, .error = error};
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    memcpy(notice.subject, name, strnlen(name, sizeof notice.subject - 1));
    return notice;
}

struct record notice_record(const struct notice *notice, int64_t values[NOTICE_VALUE_COUNT])
{
    values[NOTICE_CAUSE] = notice->cause;
    values[NOTICE_PID] = notice->pid;
    values[NOTICE_ERROR] = notice->error;
    return (struct record){.kind = RECORD_NOTICE,
                           .value_count = NOTICE_VALUE_COUNT,
                           .values = values,
                           .text = notice->subject,
                           .text_size = (uint32_t)strnlen(notice->subject, NOTICE_SUBJECT_SIZE)};
}

bool notice_from_record(struct notice *notice, const struct record *record)
{
    const int64_t cause = record_value(record, NOTICE_CAUSE, -1);
    *notice = (struct notice){.cause = (int32_t)cause,
                              .pid = (int32_t)record_value(record, NOTICE_PID, 0),
                              .error = (int32_t)record_value(record, NOTICE_ERROR, 0)};
    memcpy(notice->subject, record->text,
           record->text_size < NOTICE_SUBJECT_SIZE ? record->text_size : NOTICE_SUBJECT_SIZE - 1);
    return cause >= 0 && cause < NOTICE_CAUSE_COUNT;
}

__attribute__((format(printf, 2, 3))) static void append(char text[NOTICE_TEXT_SIZE],
                                                         const char *format, ...)
{
    const size_t size = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + size, NOTICE_TEXT_SIZE - size, format, arguments);
    va_end(arguments);
}

static bool is_alike(const struct notice *a, const struct notice *b)
{
    return a->cause == b->cause && strcmp(a->subject, b->subject) == 0;
}

/* How many are like the one at `index`; 0 unless it is the first of them. */
static size_t count_alike(const struct notice *notices, size_t count, size_t index)
{
    size_t alike = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_alike(&notices[i], &notices[index]) && i < index)
            return 0;
        alike += is_alike(&notices[i], &notices[index]);
    }
    return alike;
}

size_t notices_describe(const struct notice *notices, size_t count, enum notice_cause cause,
                        char text[NOTICE_TEXT_SIZE])
{
    size_t total = 0;
    size_t named = 0;
    int error = 0;
    text[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        if (notices[i].cause != (int32_t)cause)
            continue;
        total++;
        error = error != 0 ? error : notices[i].error;
        const size_t alike = strlen(text) < MAX_NAMES_SIZE ? count_alike(notices, count, i) : 0;
        if (alike > 0)
            append(text, "%s%s", named > 0 ? ", " : "", notices[i].subject);
        if (alike > 1)
            append(text, " (%zu times)", alike);
        else if (alike == 1 && notices[i].pid != 0)
            append(text, " (pid %d)", (int)notices[i].pid);
        named += alike;
    }
    if (named < total)
        append(text, " and %zu more", total - named);
    append(text, ": %s, since %s", notice_kinds[cause].effect, notice_kinds[cause].reason);
    if (error != 0)
        append(text, " (%s)", strerror(error));
    append(text, "; %s", notice_remedy(cause, error));
    return total;
}

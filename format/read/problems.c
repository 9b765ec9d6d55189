#include "format/read/problems.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const char *const kinds[PROBLEM_KIND_COUNT] = {
    [LOSS_RING_FULL] = "ring_full",
    [LOSS_INTERRUPTED] = "interrupted",
    [LOSS_NO_RING] = "no_ring",
    [LOSS_WRITE_FAILED] = "write_failed",
    [LOSS_UNMATCHED_END] = "unmatched_end",
    [LOSS_TOO_DEEP] = "too_deep",
    [LOSS_TEXT_CUT] = "text_cut",
    [LOSS_NAME_REFUSED] = "name_refused",
    [LOSS_COUNTER_REFUSED] = "counter_refused",
    [LOSS_STACK_CUT] = "stack_cut",
    [LOSS_CALLS_TOO_DEEP] = "calls_too_deep",
    [PROBLEM_ROTATED] = "rotated",
    [PROBLEM_UNKNOWN_NAME] = "unknown_name",
    [PROBLEM_UNKNOWN_CHUNK] = "unknown_chunk",
    [PROBLEM_DAMAGED_BYTES] = "damaged_bytes",
    [PROBLEM_INVALID_CHUNK] = "invalid_chunk",
    [PROBLEM_MISSING_CHUNKS] = "missing_chunks",
    [PROBLEM_FOREIGN_CHUNKS] = "foreign_chunks",
    [PROBLEM_TRUNCATED] = "truncated",
    [PROBLEM_DAMAGED_RING] = "damaged_ring",
};

static bool only_loses_calls(enum problem_kind kind)
{
    return (int)kind == LOSS_STACK_CUT || (int)kind == LOSS_CALLS_TOO_DEEP;
}

void problems_add(struct problems *problems, enum problem_kind kind, uint64_t count,
                  const char *format, ...)
{
    const struct notice_kind *notice =
        kinds[kind] == NULL ? &notice_kinds[kind - PROBLEM_FIRST_NOTICE] : NULL;
    const char *word = notice != NULL ? notice->word : kinds[kind];
    for (size_t i = 0; i < problems->count; i++) {
        if (problems->entries[i].kind == word) {
            problems->entries[i].count += count;
            return;
        }
    }
    char *message = problems->messages[kind];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof problems->messages[kind], format, arguments);
    va_end(arguments);
    problems->entries[problems->count++] = (struct trace_problem){
        word,
        count,
        message,
        .is_damage = kind >= PROBLEM_DAMAGED_BYTES,
        .is_notice = notice != NULL,
        .loses_blocks = notice != NULL ? notice->loses_blocks : !only_loses_calls(kind)};
}

void problems_add_all(struct problems *problems, const struct problems *others, const char *name)
{
    for (enum problem_kind kind = PROBLEM_ROTATED; kind < PROBLEM_KIND_COUNT; kind++) {
        for (size_t i = 0; i < others->count; i++) {
            if (others->entries[i].kind == kinds[kind])
                problems_add(problems, kind, others->entries[i].count, "in %s: %s", name,
                             others->entries[i].message);
        }
    }
}

void problems_add_notices(struct problems *problems, const struct notice *notices, size_t count)
{
    for (enum notice_cause cause = 0; count > 0 && cause < NOTICE_CAUSE_COUNT; cause++) {
        char text[NOTICE_TEXT_SIZE];
        const size_t found = notices_describe(notices, count, cause, text);
        if (found > 0)
            problems_add(problems, PROBLEM_FIRST_NOTICE + cause, found, "%s", text);
    }
}

void problems_add_loss(struct problems *problems, enum loss_cause cause, uint64_t count)
{
    static const char *const causes[LOSS_CAUSE_COUNT] = {
        [LOSS_RING_FULL] =
            "events dropped because a ring was full (raise PASSTRACE_RING_SIZE, or "
            "set PASSTRACE_ON_FULL=block; if that was set, the collector stood still)",
        [LOSS_INTERRUPTED] = "events dropped because they interrupted another, in a signal handler",
        [LOSS_NO_RING] =
            "events dropped because their thread could get no ring (a full disk, ulimit -v, or "
            "over 4096 threads at once)",
        [LOSS_WRITE_FAILED] = "events lost because the trace could not be written (a full disk, "
                              "the file size limit, or no memory)",
        [LOSS_UNMATCHED_END] = "ends ignored because no span was open",
        [LOSS_TOO_DEEP] = "spans left out because they were nested over 65535 deep",
        [LOSS_TEXT_CUT] = "texts cut to 16384 bytes",
        [LOSS_NAME_REFUSED] = "names not kept because the name table was full",
        [LOSS_STACK_CUT] = "stacks with only their innermost frames, because their table was full, "
                           "or with none, because a thread that was not running held it",
        [LOSS_CALLS_TOO_DEEP] = "calls left out, with all beneath them, because they were deeper "
                                "than PASSTRACE_FUNCTION_DEPTH",
        [LOSS_COUNTER_REFUSED] = "counts ignored because there were over 512 counters, or one name "
                                 "was used as two kinds",
    };
    if (count > 0)
        problems_add(problems, (enum problem_kind)cause, count, "%s: %" PRIu64, causes[cause],
                     count);
}

#include "writer/profile/collections.h"

#include "writer/core/producer.h"
#include "writer/profile/ledger.h"

#include <errno.h>
#include <string.h>

void gc_report(passtrace_name pool, const char *cause, unsigned flags, int64_t start, int64_t end)
{
    if (start < 0 || end < start) {
        count_loss(LOSS_UNMATCHED_END, 1);
        return;
    }
    const int saved_errno = errno;
    const struct collection collection = {pool, cause != NULL ? cause : "",
                                          (flags & PASSTRACE_GC_THIS_THREAD) == 0, start, end};
    const int64_t values[GC_VALUE_COUNT] = {[GC_START_TIME] = start,
                                            [GC_DURATION] = end - start,
                                            [GC_FLAGS] = collection.stops_all ? 0 : GC_THIS_THREAD};
    struct record record = {.kind = RECORD_GC, .values = values, .value_count = GC_VALUE_COUNT};
    record_set_text(&record, cause);
    producer_emit(&(struct event){.tag = TAG_RECORD, .name = pool, .record = &record});
    ledger_charge(&collection);
    errno = saved_errno;
}

/* A collection inside another, such as a major one that a minor one sets off, is part of it. But
 * one of the same pool means that the other was left by longjmp, and will never end. */
void gc_begin(passtrace_name pool, const char *cause, unsigned flags)
{
    struct thread_profile *profile = thread_profile();
    if (profile != NULL && profile->gc_depth > 0 && profile->gc_pool == pool) {
        count_loss(LOSS_UNMATCHED_END, 1);
        profile->gc_depth = 0;
    }
    if (profile == NULL || profile->gc_depth++ > 0)
        return;
    struct record text = {0};
    record_set_text(&text, cause);
    *(char *)mempcpy(profile->gc_cause, text.text, text.text_size) = '\0';
    profile->gc_pool = pool;
    profile->gc_flags = flags;
    profile->gc_start = clock_ns(CLOCK_MONOTONIC);
}

void gc_end(void)
{
    struct thread_profile *profile = own_profile;
    if (profile == NULL || profile->gc_depth == 0)
        count_loss(LOSS_UNMATCHED_END, 1);
    else if (--profile->gc_depth == 0)
        gc_report(profile->gc_pool, profile->gc_cause, profile->gc_flags, profile->gc_start,
                  clock_ns(CLOCK_MONOTONIC));
}

#include "analyzer/import/match.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/readers/join/clocks.h"

#include <fnmatch.h>

/* A tool may start before its recording does, or go on after a killed one's last event. */
enum {
    MAX_DISTANCE_NS = 1000000000
};

struct recording {
    const struct source *source;
    struct source *profile;
};

typedef ARRAY(struct recording) recording_list;

static int64_t pid_of(const struct recording *recording)
{
    return recording->source->probe.recorded.pid;
}

static int compare_pids(const void *left, const void *right)
{
    const struct recording *a = left;
    const struct recording *b = right;
    if (pid_of(a) != pid_of(b))
        return pid_of(a) < pid_of(b) ? -1 : 1;
    return (a->source > b->source) - (a->source < b->source);
}

static size_t first_with_pid(const recording_list *recordings, int64_t pid)
{
    size_t low = 0;
    for (size_t high = recordings->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (pid_of(&recordings->items[middle]) < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* From the process's life, if `time` is on that clock; INT64_MAX if it is too far. A pid is used
 * again, and by each program that its process executes. A time whose start is lost fits best the
 * life that is longest. */
static int64_t distance(const struct input_probe *probe, int64_t time, enum profile_clock clock)
{
    const struct sink_period life = probe->period;
    if (clock == PROFILE_CLOCK_LOST) {
        const int64_t length = saturating_distance(life.start, life.end);
        return time >= 0 && time <= length ? -length : INT64_MAX;
    }
    if (clock == PROFILE_CLOCK_WALL && probe->recorded.start_wall_time < 0)
        return INT64_MAX;
    if (clock == PROFILE_CLOCK_WALL)
        time = clocks_add(clocks_subtract(time, probe->recorded.start_wall_time), life.start);
    const int64_t apart = time < life.start ? saturating_distance(time, life.start)
                                            : saturating_distance(life.end, time);
    return apart <= MAX_DISTANCE_NS ? apart : INT64_MAX;
}

static struct recording *nearest(const recording_list *recordings, struct profile_subject *subject,
                                 enum profile_clock clock)
{
    struct recording *found = NULL;
    int64_t least = INT64_MAX;
    for (size_t index = first_with_pid(recordings, subject->pid);
         index < recordings->count && pid_of(&recordings->items[index]) == subject->pid; index++) {
        const int64_t apart =
            distance(&recordings->items[index].source->probe, subject->time, clock);
        if (apart < least) {
            least = apart;
            found = &recordings->items[index];
        }
    }
    if (found != NULL)
        subject->clock = clock;
    return found;
}

/* Settles the subject's clock. */
static struct recording *recording_of(const recording_list *recordings,
                                      struct profile_subject *subject)
{
    if (subject->clock != PROFILE_CLOCK_UNKNOWN)
        return nearest(recordings, subject, subject->clock);
    struct recording *found = nearest(recordings, subject, PROFILE_CLOCK_MONOTONIC);
    if (found == NULL)
        found = nearest(recordings, subject, PROFILE_CLOCK_WALL);
    if (found == NULL && subject->is_cut)
        found = nearest(recordings, subject, PROFILE_CLOCK_LOST);
    return found;
}

static bool is_better(const struct source *profile, const struct source *other)
{
    const bool is_lost = profile->subject.clock == PROFILE_CLOCK_LOST;
    if (is_lost != (other->subject.clock == PROFILE_CLOCK_LOST))
        return !is_lost;
    return profile->probe.bytes > other->probe.bytes;
}

static void offer(struct plan *plan, struct recording *recording, struct source *profile)
{
    profile->recording = recording->source->file;
    if (profile->subject.is_export) {
        ARRAY_PUSH(&plan->duplicates,
                   memory_format("%s: left out, since it was exported from %s", profile->file->name,
                                 recording->source->file->name));
        return;
    }
    const struct source *spare = profile;
    if (recording->profile == NULL || is_better(profile, recording->profile)) {
        spare = recording->profile;
        recording->profile = profile;
    }
    if (spare != NULL)
        ARRAY_PUSH(&plan->duplicates,
                   memory_format("%s: left out, since %s describes the same recorded process",
                                 spare->file->name, recording->profile->file->name));
}

static void reorder(struct plan *plan, const recording_list *recordings)
{
    const size_t count = plan->sources.count;
    struct source *old = memory_resize(NULL, count, sizeof *old);
    size_t *profiles = memory_zeroed(count, sizeof *profiles); /* indexes, plus one */
    for (size_t index = 0; index < recordings->count; index++) {
        const struct recording *recording = &recordings->items[index];
        if (recording->profile != NULL)
            profiles[recording->source - plan->sources.items] =
                (size_t)(recording->profile - plan->sources.items) + 1;
    }
    for (size_t index = 0; index < count; index++)
        old[index] = plan->sources.items[index];
    plan->sources.count = 0;
    for (size_t index = 0; index < count; index++) {
        if (old[index].recording == NULL)
            ARRAY_PUSH(&plan->sources, old[index]);
        if (profiles[index] != 0)
            ARRAY_PUSH(&plan->sources, old[profiles[index] - 1]);
    }
    free(profiles);
    free(old);
}

/* A report names no process, so the compiler's name is all the evidence there is. */
static void find_recorded_reports(struct plan *plan, const recording_list *recordings)
{
    static const struct {
        const struct input_format *format;
        const char *programs;
    } compilers[] = {
        {&gcc_format, "@(cc1*|lto1|f951)"}, {&clang_format, "clang*"},
        {&rustc_format, "rustc"},           {&ocaml_format, "ocaml@(c|opt)?(.*)"},
        {&ghc_format, "ghc?(-[0-9]*)"},
    };
    for (size_t row = 0; row < COUNT_OF(compilers); row++) {
        bool is_recorded = false;
        for (size_t index = 0; index < recordings->count && !is_recorded; index++)
            is_recorded =
                fnmatch(compilers[row].programs,
                        recordings->items[index].source->probe.recorded.program, FNM_EXTMATCH) == 0;
        for (size_t index = 0; index < plan->sources.count && is_recorded; index++) {
            struct source *source = &plan->sources.items[index];
            if (source->format == compilers[row].format && source->recording == NULL)
                source->is_recorded_too = true;
        }
    }
}

void match_profiles(struct plan *plan)
{
    recording_list recordings = {0};
    for (size_t index = 0; index < plan->sources.count; index++)
        if (plan->sources.items[index].format == &native_format)
            ARRAY_PUSH(&recordings, (struct recording){.source = &plan->sources.items[index]});
    if (recordings.count == 0)
        return;
    qsort(recordings.items, recordings.count, sizeof *recordings.items, compare_pids);
    for (size_t index = 0; index < plan->sources.count; index++) {
        struct source *source = &plan->sources.items[index];
        if (source->format->identify == NULL ||
            !source->format->identify(source->file->path, &source->subject))
            continue;
        struct recording *recording = recording_of(&recordings, &source->subject);
        if (recording != NULL)
            offer(plan, recording, source);
    }
    find_recorded_reports(plan, &recordings);
    reorder(plan, &recordings);
    ARRAY_FREE(&recordings);
}

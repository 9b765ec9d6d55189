#include "writer/drain/heartbeat/activity.h"

#include "writer/core/common/clock.h"
#include "writer/core/common/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* By their numbers in proc(5). */
enum {
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_THREADS = 20,
};

void activity_begin(struct activity *activity, bool is_in_host)
{
    memset(activity, 0,
           offsetof(struct activity, lanes) + activity->lanes_seen * sizeof activity->lanes[0]);
    activity->is_in_host = is_in_host;
}

int64_t descriptors_list_some(struct descriptor_tally *tally, int process)
{
    const int directory = openat(process, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return -1;
    lseek(directory, tally->position, SEEK_SET);
    _Alignas(struct dirent64) char entries[4096];
    ssize_t size = 1;
    for (int listed = 0; listed < DESCRIPTORS_LISTED_AT_ONCE && size > 0;) {
        size = getdents64(directory, entries, sizeof entries);
        for (ssize_t at = 0; at < size; listed++) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            tally->so_far += entry->d_name[0] != '.';
            tally->position = entry->d_off;
            at += entry->d_reclen;
        }
    }
    close(directory);
    if (size <= 0)
        *tally = (struct descriptor_tally){.last = size == 0 ? tally->so_far : 0};
    return tally->last > 0 ? tally->last : -1;
}

/* From Linux 6.2 on, the directory's size is the count. */
static int64_t count_descriptors(struct activity *activity, int process, int64_t now)
{
    struct stat directory;
    if (fstatat(process, "fd", &directory, 0) != 0)
        return -1;
    if (directory.st_size > 0)
        return directory.st_size;
    if (now < activity->next_listing)
        return activity->descriptors.last > 0 ? activity->descriptors.last : -1;
    activity->next_listing = now + NS_PER_SECOND / 2;
    return descriptors_list_some(&activity->descriptors, process);
}

void activity_see_thread(struct activity *activity, uint32_t lane, uint32_t serial,
                         const char *status)
{
    const struct switches now = {number_after(status, "\nvoluntary_ctxt_switches:"),
                                 number_after(status, "\nnonvoluntary_ctxt_switches:")};
    struct lane_switches *last = &activity->lanes[lane];
    const struct switches before = last->serial == serial ? last->seen : (struct switches){0};
    if (now.voluntary < before.voluntary || now.involuntary < before.involuntary)
        return;
    activity->total.voluntary += now.voluntary - before.voluntary;
    activity->total.involuntary += now.involuntary - before.involuntary;
    *last = (struct lane_switches){serial, now};
    if (lane >= activity->lanes_seen)
        activity->lanes_seen = lane + 1;
}

static struct switches count_switches(const struct activity *activity)
{
    struct rusage usage;
    if (activity->is_in_host && getrusage(RUSAGE_SELF, &usage) == 0)
        return (struct switches){usage.ru_nvcsw, usage.ru_nivcsw};
    return activity->lanes_seen > 0 ? activity->total : (struct switches){-1, -1};
}

static int64_t stat_number(const char *stat, int field, int64_t unit)
{
    const char *text = stat_field(stat, field);
    int64_t number = text != NULL ? number_after(text, "") : -1;
    return number < 0 || __builtin_mul_overflow(number, unit, &number) ? -1 : number;
}

void activity_read(struct activity *activity, int process, int64_t values[STATUS_VALUE_COUNT])
{
    char stat[1024];
    if (read_text_file(process, "stat", stat, sizeof stat) == 0)
        return;
    const int64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
    const struct switches switches = count_switches(activity);
    values[STATUS_USER] = stat_number(stat, STAT_USER_TICKS, tick);
    values[STATUS_SYSTEM] = stat_number(stat, STAT_SYSTEM_TICKS, tick);
    values[STATUS_MINOR_FAULTS] = stat_number(stat, STAT_MINOR_FAULTS, 1);
    values[STATUS_MAJOR_FAULTS] = stat_number(stat, STAT_MAJOR_FAULTS, 1);
    values[STATUS_VOLUNTARY_SWITCHES] = switches.voluntary;
    values[STATUS_INVOLUNTARY_SWITCHES] = switches.involuntary;
    values[STATUS_THREADS] = stat_number(stat, STAT_THREADS, 1);
    values[STATUS_DESCRIPTORS] = count_descriptors(activity, process, values[STATUS_TIME]);
}

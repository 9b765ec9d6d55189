#include "analyzer/collector/roster.h"

#include "writer/core/common/clock.h"

#include <linux/futex.h>
#include <sys/syscall.h>

enum {
    MAX_NOTICES = 1 << 16
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct host *hosts; /* the oldest first */
static notice_list notices;
static unsigned leaving;
static int64_t last_leaving;
static _Atomic bool is_settling;
static bool knows_ending;
static int command_status;
static int64_t command_end;

static void unlock_changed(void)
{
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

/* Each entry is in our own memory, at a fixed distance from its host's word. That of a robust mutex
 * would be in the ring file, where a host could point it anywhere. The order is that of `hosts`. */
static struct robust_list_head last_words = {
    .list = {&last_words.list},
    .futex_offset =
        (long)offsetof(struct ring_front, control.drain_tid) + (long)sizeof(struct robust_list),
};

static struct robust_list *entry_of(const struct host *host)
{
    return host == NULL ? &last_words.list : (struct robust_list *)drain_front(host->drain) - 1;
}

void roster_open(void)
{
    syscall(SYS_set_robust_list, &last_words, sizeof last_words);
}

static void wake(const struct host *host)
{
    bell_ring(host_bell(host));
}

void roster_add(struct host *host)
{
    pthread_mutex_lock(&lock);
    struct host **link = &hosts;
    struct host *older = NULL;
    for (; *link != NULL; link = &(*link)->next) {
        older = *link;
        /* Its directory in /proc is dead if the pid has only been given out again. */
        if (older->job.host.pid == host->job.host.pid && !drain_host_is_attached(older->drain)) {
            atomic_store(&older->has_executed,
                         !atomic_load(&older->has_probes) ||
                             probes_process_lives(drain_probes(older->drain)));
            wake(older);
        }
    }
    *link = host;
    entry_of(host)->next = entry_of(NULL);
    entry_of(older)->next = entry_of(host);
    pthread_mutex_unlock(&lock);
}

void roster_remove(struct host *host)
{
    pthread_mutex_lock(&lock);
    struct host **link = &hosts;
    const struct host *older = NULL;
    for (; *link != host; link = &(*link)->next)
        older = *link;
    entry_of(older)->next = entry_of(host->next);
    *link = host->next;
    leaving++;
    pthread_mutex_unlock(&lock);
}

void roster_forget(void)
{
    pthread_mutex_lock(&lock);
    leaving--;
    last_leaving = clock_ns(CLOCK_MONOTONIC);
    unlock_changed();
}

bool roster_aim_snapshot(pid_t pid, uint64_t recording_id, int descriptor)
{
    pthread_mutex_lock(&lock);
    struct host *host = hosts;
    while (host != NULL &&
           (host->job.host.pid != pid || drain_recording_id(host->drain) != recording_id))
        host = host->next;
    int none = -1;
    const bool is_taken =
        host != NULL && atomic_compare_exchange_strong(&host->snapshot, &none, descriptor);
    pthread_mutex_unlock(&lock);
    return is_taken;
}

void roster_add_notice(struct notice notice)
{
    notice.subject[sizeof notice.subject - 1] = '\0';
    pthread_mutex_lock(&lock);
    if (notice.cause >= 0 && notice.cause < NOTICE_CAUSE_COUNT && notices.count < MAX_NOTICES)
        ARRAY_PUSH(&notices, notice);
    pthread_mutex_unlock(&lock);
}

void roster_write_notices(struct host *host)
{
    enum {
        AT_ONCE = 4096 /* which one chunk has room for */
    };
    pthread_mutex_lock(&lock);
    while (host == hosts && notices.count > 0) {
        const size_t count = notices.count < AT_ONCE ? notices.count : AT_ONCE;
        if (!drain_add_notices(host->drain, notices.items + notices.count - count, count))
            break;
        notices.count -= count;
    }
    pthread_mutex_unlock(&lock);
}

notice_list roster_take_notices(void)
{
    pthread_mutex_lock(&lock);
    const notice_list taken = notices;
    notices = (notice_list){0};
    pthread_mutex_unlock(&lock);
    return taken;
}

static bool are_all_settled(void)
{
    for (const struct host *host = hosts; host != NULL; host = host->next) {
        if (!host->is_settled)
            return false;
    }
    return leaving == 0;
}

void roster_settle(const struct command_ending *ending)
{
    pthread_mutex_lock(&lock);
    knows_ending = ending != NULL;
    command_status = ending != NULL ? ending->wait_status : 0;
    command_end = last_leaving = clock_ns(CLOCK_MONOTONIC);
    /* Pairs with roster_is_settling(), after which the three above may be read. */
    atomic_store(&is_settling, true);
    for (const struct host *host = hosts; host != NULL; host = host->next)
        wake(host);
    while (!are_all_settled())
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

bool roster_is_settling(void)
{
    return atomic_load(&is_settling);
}

void roster_mark_settled(struct host *host)
{
    pthread_mutex_lock(&lock);
    host->is_settled = true;
    unlock_changed();
}

bool roster_command_ending(int *wait_status, int64_t *time)
{
    if (knows_ending) {
        *wait_status = command_status;
        *time = command_end;
    }
    return knows_ending;
}

int64_t roster_empty_since(void)
{
    pthread_mutex_lock(&lock);
    const int64_t since = hosts != NULL || leaving > 0 ? INT64_MAX : last_leaving;
    pthread_mutex_unlock(&lock);
    return since;
}

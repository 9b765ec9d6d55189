#include "analyzer/collector/roster.h"

#include "writer/core/common/clock.h"

enum {
    MAX_NOTICES = 1 << 16
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct host *hosts; /* the oldest first */
static notice_list notices;
static unsigned calls;
static unsigned leaving;
static int64_t quiet_since;
static _Atomic bool is_settling;
static bool knows_ending;
static int command_status;

static void unlock_changed(void)
{
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static void wake(const struct host *host)
{
    bell_ring(&drain_control(host->drain)->work);
}

void roster_begin_call(void)
{
    pthread_mutex_lock(&lock);
    calls++;
    pthread_mutex_unlock(&lock);
}

void roster_end_call(void)
{
    pthread_mutex_lock(&lock);
    calls--;
    quiet_since = clock_ns(CLOCK_MONOTONIC);
    unlock_changed();
}

void roster_add(struct host *host)
{
    pthread_mutex_lock(&lock);
    struct host **link = &hosts;
    for (; *link != NULL; link = &(*link)->next) {
        struct host *older = *link;
        /* Its directory in /proc is dead if the pid has only been given out again. */
        if (older->pid == host->pid && !drain_host_is_attached(older->drain)) {
            atomic_store(&older->has_executed,
                         !atomic_load(&older->has_probes) ||
                             probes_process_lives(drain_probes(older->drain)));
            wake(older);
        }
    }
    *link = host;
    pthread_mutex_unlock(&lock);
}

void roster_remove(struct host *host)
{
    pthread_mutex_lock(&lock);
    struct host **link = &hosts;
    while (*link != host)
        link = &(*link)->next;
    *link = host->next;
    leaving++;
    pthread_mutex_unlock(&lock);
}

void roster_forget(void)
{
    pthread_mutex_lock(&lock);
    leaving--;
    unlock_changed();
}

bool roster_aim_snapshot(pid_t pid, uint64_t recording_id, int descriptor)
{
    pthread_mutex_lock(&lock);
    struct host *host = hosts;
    while (host != NULL && (host->pid != pid || drain_recording_id(host->drain) != recording_id))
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
    atomic_store(&is_settling, true);
    pthread_cond_broadcast(&changed);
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

bool roster_await_command(int *wait_status)
{
    pthread_mutex_lock(&lock);
    while (!atomic_load(&is_settling))
        pthread_cond_wait(&changed, &lock);
    *wait_status = command_status;
    pthread_mutex_unlock(&lock);
    return knows_ending;
}

bool roster_has_hosts(void)
{
    pthread_mutex_lock(&lock);
    const bool has_hosts = hosts != NULL;
    pthread_mutex_unlock(&lock);
    return has_hosts;
}

void roster_await_quiet(int64_t quiet_ns)
{
    pthread_mutex_lock(&lock);
    quiet_since = clock_ns(CLOCK_MONOTONIC);
    while (calls > 0 || clock_ns(CLOCK_MONOTONIC) < quiet_since + quiet_ns) {
        const int64_t end = quiet_since + quiet_ns;
        if (calls > 0)
            pthread_cond_wait(&changed, &lock);
        else
            pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC,
                                   &(struct timespec){end / NS_PER_SECOND, end % NS_PER_SECOND});
    }
}

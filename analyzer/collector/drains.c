#include "analyzer/collector/drains.h"

#include "writer/core/common/clock.h"

#include <string.h>

enum {
    KEPT_NS = 50 * NS_PER_MS,
    MAX_IDLE = 8,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idle_drain {
    struct drain *drain;
    int64_t since;
} idle[MAX_IDLE]; /* the oldest first, whose last host is most surely gone */
static size_t idle_count;
static bool keeps_rings = true;

struct drain *drains_take(void)
{
    pthread_mutex_lock(&lock);
    size_t best = 0;
    while (best + 1 < idle_count && !drain_has_spent_ring(idle[best].drain))
        best++;
    struct drain *drain = idle_count > 0 ? idle[best].drain : NULL;
    if (drain != NULL)
        memmove(&idle[best], &idle[best + 1], (--idle_count - best) * sizeof idle[0]);
    pthread_mutex_unlock(&lock);
    return drain != NULL ? drain : drain_create();
}

void drains_give_back(struct drain *drain)
{
    pthread_mutex_lock(&lock);
    const bool stays = idle_count < MAX_IDLE;
    if (!keeps_rings)
        drain_remove_spent_ring(drain);
    if (stays)
        idle[idle_count++] = (struct idle_drain){drain, clock_ns(CLOCK_MONOTONIC)};
    pthread_mutex_unlock(&lock);
    if (!stays) {
        drain_remove_spent_ring(drain);
        drain_destroy(drain);
    }
}

int64_t drains_expire(void)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t next = INT64_MAX;
    pthread_mutex_lock(&lock);
    for (size_t i = idle_count; i-- > 0;) {
        if (!keeps_rings || now >= idle[i].since + KEPT_NS)
            drain_remove_spent_ring(idle[i].drain);
        else if (drain_has_spent_ring(idle[i].drain))
            next = idle[i].since + KEPT_NS;
    }
    pthread_mutex_unlock(&lock);
    return next;
}

void drains_keep_no_rings(void)
{
    pthread_mutex_lock(&lock);
    keeps_rings = false;
    pthread_mutex_unlock(&lock);
    drains_expire();
}

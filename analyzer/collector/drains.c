#include "analyzer/collector/drains.h"

#include "writer/core/common/clock.h"

enum {
    OFFER_NS = 50 * NS_PER_MS,
    MAX_IDLE = 4,
};

/* On the stack of the thread that makes it. */
struct offer {
    struct drain *drain; /* NULL once taken */
    struct offer *next;
    pthread_cond_t changed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct offer *offers; /* the oldest first, whose last host is most surely gone */
static bool are_ended;
static struct drain *idle[MAX_IDLE];
static unsigned idle_count;

struct drain *drains_take(void)
{
    struct drain *drain = NULL;
    pthread_mutex_lock(&lock);
    if (offers != NULL) {
        drain = offers->drain;
        offers->drain = NULL;
        pthread_cond_signal(&offers->changed);
        offers = offers->next;
    } else if (idle_count > 0) {
        drain = idle[--idle_count];
    }
    pthread_mutex_unlock(&lock);
    return drain != NULL ? drain : drain_create();
}

static struct offer **link_to(const struct offer *offer)
{
    struct offer **link = &offers;
    while (*link != offer)
        link = &(*link)->next;
    return link;
}

/* With the lock held. Gives the drain back, unless it was taken. */
static struct drain *offer_drain(struct drain *drain)
{
    const int64_t end = clock_ns(CLOCK_MONOTONIC) + OFFER_NS;
    const struct timespec deadline = {end / NS_PER_SECOND, end % NS_PER_SECOND};
    struct offer offer = {.drain = drain, .changed = PTHREAD_COND_INITIALIZER};
    *link_to(NULL) = &offer;
    while (offer.drain != NULL && !are_ended &&
           pthread_cond_clockwait(&offer.changed, &lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    if (offer.drain != NULL)
        *link_to(&offer) = offer.next;
    return offer.drain; /* NOLINT(clang-analyzer-core.StackAddressEscape): it is unlinked by now */
}

void drains_give_back(struct drain *drain)
{
    pthread_mutex_lock(&lock);
    if (drain_has_spent_ring(drain))
        drain = offer_drain(drain);
    pthread_mutex_unlock(&lock);
    if (drain != NULL)
        drain_remove_spent_ring(drain);

    pthread_mutex_lock(&lock);
    if (drain != NULL && idle_count < MAX_IDLE) {
        idle[idle_count++] = drain;
        drain = NULL;
    }
    pthread_mutex_unlock(&lock);
    if (drain != NULL)
        drain_destroy(drain);
}

void drains_end_offers(void)
{
    pthread_mutex_lock(&lock);
    are_ended = true;
    for (struct offer *offer = offers; offer != NULL; offer = offer->next)
        pthread_cond_signal(&offer->changed);
    pthread_mutex_unlock(&lock);
}

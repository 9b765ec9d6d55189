#include "analyzer/input/chrome/order.h"

static const struct event *twin_at(const struct order *order, size_t place)
{
    return (const struct event *)(order->twins.items + place);
}

static bool whole_is_first(const struct event *whole, const struct event *pair)
{
    if (whole->ts != pair->ts)
        return whole->ts < pair->ts;
    const int threads = event_compare_threads(whole, pair);
    if (threads != 0)
        return threads < 0;
    /* An empty span that was written before a begin is over by then. */
    if (whole->dur == 0 && whole->kind == EVENT_SPAN)
        return whole->offset < pair->offset;
    return whole->dur != pair->dur ? whole->dur > pair->dur : whole->offset < pair->offset;
}

/* clang and lld write a span when it ends, so of equal ones the later is the outer. */
static void gather_twins(struct order *order)
{
    order->twins.count = 0;
    const struct event *first = NULL;
    do {
        ARRAY_PUSH(&order->twin_places, order->twins.count);
        bytes_append(&order->twins, order->whole, event_size(order->whole));
        first = twin_at(order, 0);
        order->whole = sorter_next(order->trace->whole);
    } while (order->whole != NULL && order->whole->ts == first->ts &&
             order->whole->dur == first->dur && event_compare_threads(order->whole, first) == 0);
}

const struct event *order_next(struct order *order)
{
    if (order->took_whole || !order->started)
        order->whole = sorter_next(order->trace->whole);
    if (order->took_pair || !order->started)
        order->pair = sorter_next(order->trace->pairs);
    order->started = true;
    order->took_whole = order->took_pair = false;
    if (order->twin_places.count == 0) {
        if (order->whole == NULL ||
            (order->pair != NULL && !whole_is_first(order->whole, order->pair))) {
            order->took_pair = order->pair != NULL;
            return order->pair;
        }
        if (!order->trace->facts.from_llvm || order->whole->kind != EVENT_SPAN) {
            order->took_whole = true;
            return order->whole;
        }
        gather_twins(order);
    }
    return twin_at(order, order->twin_places.items[--order->twin_places.count]);
}

void order_free(struct order *order)
{
    ARRAY_FREE(&order->twins);
    ARRAY_FREE(&order->twin_places);
}

#include "analyzer/readers/chrome/order.h"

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
    if (whole->kind == EVENT_FLOW)
        return true;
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

static int compare_lengths(const void *left, const void *right)
{
    const struct event *a = *(const struct event *const *)left;
    const struct event *b = *(const struct event *const *)right;
    return a->dur != b->dur ? (a->dur < b->dur) - (a->dur > b->dur) : (a > b) - (a < b);
}

static const struct event *pair_at(const struct pair_group *group, size_t place)
{
    return (const struct event *)(group->records.items + place);
}

static void gather_pairs(struct pair_group *group, struct sorter *pairs)
{
    group->records.count = group->lasting.count = group->place = group->lasting_taken = 0;
    do {
        bytes_append(&group->records, group->ahead, event_size(group->ahead));
        group->ahead = sorter_next(pairs);
    } while (group->ahead != NULL && group->ahead->ts == pair_at(group, 0)->ts &&
             event_compare_threads(group->ahead, pair_at(group, 0)) == 0);
    for (size_t place = 0; place < group->records.count; place += event_size(pair_at(group, place)))
        if (pair_at(group, place)->dur > 0)
            ARRAY_PUSH(&group->lasting, pair_at(group, place));
    if (group->lasting.count > 1)
        qsort((void *)group->lasting.items, group->lasting.count, sizeof(const struct event *),
              compare_lengths);
}

/* Of pairs with one start the longer comes first, but an empty one keeps its place in the file. */
static const struct event *next_pair(struct pair_group *group, struct sorter *pairs, bool is_first)
{
    if (is_first)
        group->ahead = sorter_next(pairs);
    if (group->place == group->records.count) {
        if (group->ahead == NULL)
            return NULL;
        gather_pairs(group, pairs);
    }
    const struct event *pair = pair_at(group, group->place);
    group->place += event_size(pair);
    return pair->dur > 0 ? group->lasting.items[group->lasting_taken++] : pair;
}

const struct event *order_next(struct order *order)
{
    if (order->took_whole || !order->started)
        order->whole = sorter_next(order->trace->whole);
    if (order->took_pair || !order->started)
        order->pair = next_pair(&order->pairs, order->trace->pairs, !order->started);
    order->started = true;
    order->took_whole = order->took_pair = false;
    if (order->twin_places.count == 0) {
        if (order->whole == NULL ||
            (order->pair != NULL && !whole_is_first(order->whole, order->pair))) {
            order->took_pair = order->pair != NULL;
            return order->pair;
        }
        if (!order->trace->facts.ends_are_in_order || order->whole->kind != EVENT_SPAN) {
            order->took_whole = true;
            return order->whole;
        }
        gather_twins(order);
    }
    return twin_at(order, order->twin_places.items[--order->twin_places.count]);
}

void order_free(struct order *order)
{
    ARRAY_FREE(&order->pairs.records);
    ARRAY_FREE(&order->pairs.lasting);
    ARRAY_FREE(&order->twins);
    ARRAY_FREE(&order->twin_places);
}

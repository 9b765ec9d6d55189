#include "writer/drain/triggers/watch.h"

#include "writer/drain/triggers/open_requests.h"

enum {
    MAX_WATCHED_DEPTH = 32, /* those inside so many watched spans are shorter, and left out */
    NAME_IS_JUDGED = 1 << MAX_TRIGGER_RULES,
};

struct watched_span {
    uint32_t depth;
    struct watched watched;
};

struct watched_lane {
    bool is_followed;
    int32_t tid;
    uint64_t position;
    uint64_t stamp;
    uint32_t depth;
    uint64_t fiber;
    uint32_t run_depth;     /* of the fiber's run; 0: none */
    uint32_t resumed_depth; /* the spans above the run up to here began in earlier runs */
    uint32_t count;
    struct watched_span spans[MAX_WATCHED_DEPTH];
};

struct watch {
    const struct trigger_rules *rules;
    struct output *output;
    incident_handler *handle;
    void *context;
    struct clock_line line;
    int64_t last_gap;
    struct buffer rules_by_name; /* a uint16_t each */
    struct open_requests requests;
    struct watched_lane lanes[MAX_LANES];
};

struct watch *watch_create(const struct trigger_rules *rules, struct output *output,
                           incident_handler *handle, void *context)
{
    struct watch *watch = pages_map(sizeof *watch);
    if (watch == NULL)
        return NULL;
    watch->rules = rules;
    watch->output = output;
    watch->handle = handle;
    watch->context = context;
    return watch;
}

void watch_destroy(struct watch *watch)
{
    buffer_release(&watch->rules_by_name);
    buffer_release(&watch->requests.queue);
    pages_unmap(watch, sizeof *watch);
}

static uint8_t judge_name(struct watch *watch, uint32_t name)
{
    uint32_t size = 0;
    const char *text = log_names_lookup(&watch->output->names, name, &size);
    if (text == NULL)
        return 0;
    unsigned rules = 0;
    for (uint32_t i = 0; i < watch->rules->count; i++)
        rules |= (unsigned)trigger_rule_names(&watch->rules->items[i], text, size) << i;
    if (buffer_extend(&watch->rules_by_name, (name + 1) * sizeof(uint16_t)))
        ((uint16_t *)watch->rules_by_name.bytes)[name] = (uint16_t)(rules | NAME_IS_JUDGED);
    return (uint8_t)rules;
}

static uint8_t rules_of(struct watch *watch, uint32_t name)
{
    const uint16_t *known = (const uint16_t *)watch->rules_by_name.bytes;
    return name < watch->rules_by_name.size / sizeof *known && known[name] != 0
               ? (uint8_t)known[name]
               : judge_name(watch, name);
}

int64_t watch_time_of(struct watch *watch, uint64_t stamp)
{
    if (stamp - watch->line.stamp >= watch->line.length)
        watch->line = clock_map_line(&watch->output->clock, stamp);
    const uint64_t tick = clock_line_tick(&watch->line, stamp);
    const uint64_t limit = watch->output->encoder.tick_limit;
    return (int64_t)((tick < limit ? tick : limit) * TICK_NS);
}

/* One that ends late was also open for too long, if nobody looked meanwhile. `request` may be
 * NULL. */
static void judge(struct watch *watch, struct watched *watched, enum snapshot_cause cause,
                  int64_t time, const struct open_request *request)
{
    for (unsigned left = watched->rules; left != 0; left &= left - 1) {
        const int number = __builtin_ctz(left);
        const struct trigger_rule *rule = &watch->rules->items[number];
        if (time - watched->begin <= rule->limit || (cause == CAUSE_OPEN && rule->cause != cause))
            continue;
        watched->rules &= (uint8_t) ~(1U << number);
        const bool is_request = request != NULL && !request->is_span;
        watch->handle(watch->context, &(struct incident){cause, time, time - watched->begin,
                                                         rule->limit, watched->name, watched->tid,
                                                         is_request, is_request ? request->id : 0});
        return;
    }
}

static void watch_span(struct watched_lane *lane, uint32_t depth, struct watched watched)
{
    if (watched.rules != 0 && lane->count < MAX_WATCHED_DEPTH)
        lane->spans[lane->count++] = (struct watched_span){depth, watched};
}

/* Starts where the encoder is. */
static void follow(struct watch *watch, struct watched_lane *lane, const struct lane_state *state)
{
    *lane = (struct watched_lane){true, state->thread.tid, state->position, state->stamp,
                                  .depth = state->depth};
    for (uint32_t depth = 1; depth <= state->depth && !state->thread.has_exited; depth++) {
        const struct open_span *span = &state->spans[depth];
        watch_span(lane, depth,
                   (struct watched){(int64_t)(span->tick * TICK_NS), span->name, lane->tid,
                                    rules_of(watch, span->name)});
    }
}

static void read_begin(struct watch *watch, struct watched_lane *lane, uint32_t name)
{
    const uint8_t rules = rules_of(watch, name);
    lane->depth++;
    if (rules != 0)
        watch_span(lane, lane->depth,
                   (struct watched){watch_time_of(watch, lane->stamp), name, lane->tid, rules});
}

static bool is_innermost_watched(const struct watched_lane *lane)
{
    return lane->count > 0 && lane->spans[lane->count - 1].depth == lane->depth;
}

/* A span that outlasts its fiber's run is paired like a request, by its fiber and its depth. */
static void pass_on_span(struct watch *watch, const struct watched_lane *lane, bool is_end,
                         struct watched watched)
{
    const uint64_t odd_mixer = 0xD6E8FEB86659FD93U;
    const uint64_t id = lane->fiber + (lane->depth - lane->run_depth) * odd_mixer;
    open_requests_add(&watch->requests,
                      (struct request_event){lane->stamp, 0, is_end, {id, true, watched}});
}

static void close_innermost(struct watched_lane *lane)
{
    lane->depth -= lane->depth > 0;
    if (lane->resumed_depth > lane->depth)
        lane->resumed_depth = lane->depth;
    if (lane->run_depth > lane->depth)
        lane->run_depth = lane->resumed_depth = 0;
}

static void read_end(struct watch *watch, struct watched_lane *lane)
{
    if (is_innermost_watched(lane))
        judge(watch, &lane->spans[--lane->count].watched, CAUSE_SLOW,
              watch_time_of(watch, lane->stamp), NULL);
    else if (lane->depth == lane->resumed_depth && lane->depth > lane->run_depth)
        pass_on_span(watch, lane, true,
                     (struct watched){.begin = watch_time_of(watch, lane->stamp)});
    close_innermost(lane);
}

static void read_fiber(struct watch *watch, struct watched_lane *lane, enum ring_tag tag,
                       const struct record *record)
{
    if (tag == TAG_END_RECORD) {
        if (is_innermost_watched(lane))
            pass_on_span(watch, lane, false, lane->spans[--lane->count].watched);
        close_innermost(lane);
        return;
    }
    lane->depth++;
    if (record->value_count > 0) {
        lane->fiber = (uint64_t)record->values[FIBER_ID];
        lane->run_depth = lane->depth;
    }
    lane->resumed_depth = lane->run_depth != 0 ? lane->depth : 0;
}

static void read_request(struct watch *watch, const struct watched_lane *lane, uint32_t name,
                         const struct record *record)
{
    const bool is_end = record->kind == RECORD_ASYNC_END;
    const struct open_request request = {
        (uint64_t)record_value(record, 0, 0),
        false,
        {watch_time_of(watch, lane->stamp), name, lane->tid, is_end ? 0 : rules_of(watch, name)}};
    open_requests_add(&watch->requests, (struct request_event){lane->stamp, 0, is_end, request});
}

/* The end of any request may have been lost, which would leave it open for good. */
static void cross_gap(struct watch *watch, struct watched_lane *lane, const struct record *gap)
{
    const uint32_t kept = (uint32_t)record_value(gap, GAP_KEPT_DEPTH, 0);
    while (lane->count > 0 && lane->spans[lane->count - 1].depth > kept)
        lane->count--;
    if (lane->resumed_depth > kept)
        lane->resumed_depth = kept;
    if (lane->run_depth > kept)
        lane->run_depth = lane->resumed_depth = 0;
    lane->depth = (uint32_t)record_value(gap, GAP_DEPTH, 0);
    watch->last_gap = watch_time_of(watch, lane->stamp);
}

static void read_record(struct watch *watch, struct watched_lane *lane, uint32_t name,
                        const struct record *record)
{
    switch (record->kind) {
    case RECORD_THREAD_START:
        lane->tid = (int32_t)record_value(record, THREAD_TID, 0);
        lane->depth = lane->count = lane->run_depth = lane->resumed_depth = 0;
        break;
    case RECORD_THREAD_EXIT:
        lane->count = 0;
        break;
    case RECORD_GAP:
        cross_gap(watch, lane, record);
        break;
    case RECORD_ASYNC_BEGIN:
    case RECORD_ASYNC_END:
        read_request(watch, lane, name, record);
        break;
    default:
        break;
    }
}

/* False at words that are no event. */
static bool read_event(struct watch *watch, struct watched_lane *lane, struct ring_span ring,
                       uint64_t head)
{
    const uint64_t word = ring_load(ring, lane->position++);
    const enum ring_tag tag = word & RING_TAG_MASK;
    struct record record;
    record.kind = RECORD_NONE;
    lane->stamp = (lane->stamp & ~RING_STAMP_MASK) | word >> RING_STAMP_SHIFT;
    if (tag >= TAG_RECORD && tag <= TAG_END_RECORD &&
        !ring_get_record(ring, &lane->position, head, &record, &watch->output->encoder.storage))
        return false;
    if (record.kind == RECORD_FIBER && tag != TAG_RECORD) {
        read_fiber(watch, lane, tag, &record);
        return true;
    }
    switch (tag) {
    case TAG_BEGIN:
    case TAG_BEGIN_RECORD:
        read_begin(watch, lane, ring_word_name(word));
        break;
    case TAG_END:
    case TAG_END_RECORD:
        read_end(watch, lane);
        break;
    case TAG_RECORD:
        read_record(watch, lane, ring_word_name(word), &record);
        break;
    case TAG_ALLOC:
        lane->position += RING_ALLOC_WORDS - 1;
        break;
    case TAG_FREE:
        lane->position += RING_FREE_WORDS - 1;
        break;
    case TAG_CLOCK:
        lane->stamp = ring_load(ring, lane->position++);
        break;
    }
    return lane->position <= head;
}

static void read_lane(struct watch *watch, uint32_t number, uint64_t head)
{
    struct watched_lane *lane = &watch->lanes[number];
    const struct output *output = watch->output;
    const uint64_t capacity = output->ring.lanes[number].words;
    const struct ring_span ring = {output_ring(output, number)->words, capacity - 1};
    if (!lane->is_followed)
        follow(watch, lane, output->lanes[number]);
    bool is_sound = head - lane->position <= capacity;
    while (is_sound && lane->position < head)
        is_sound = read_event(watch, lane, ring, head);
    /* The encoder counts the damage, and finds a place to go on from. */
    if (!is_sound)
        *lane = (struct watched_lane){0};
}

void watch_read(struct watch *watch, const uint64_t *heads, uint64_t settled)
{
    watch->line = (struct clock_line){0};
    for (uint32_t i = 0; i < output_lane_count(watch->output); i++)
        read_lane(watch, i, heads[i]);
    struct open_request request;
    for (int64_t end; open_requests_next_ended(&watch->requests, settled, &request, &end);)
        judge(watch, &request.watched, CAUSE_SLOW, end, &request);
}

/* Those that ended in a pause, or at a full ring, are in no gap record until the next event. */
static uint32_t depth_still_open(const struct ring_lane *ring, const struct watched_lane *lane)
{
    const bool has_gap =
        atomic_load(&ring->gap.position) == lane->position && atomic_load(&ring->gap.events) != 0;
    return has_gap ? atomic_load(&ring->gap.kept_depth) : UINT32_MAX;
}

void watch_find_open(struct watch *watch, int64_t time)
{
    for (uint32_t i = 0; i < output_lane_count(watch->output); i++) {
        struct watched_lane *lane = &watch->lanes[i];
        const uint32_t depth = depth_still_open(output_ring(watch->output, i), lane);
        for (uint32_t span = 0; span < lane->count && lane->spans[span].depth <= depth; span++)
            judge(watch, &lane->spans[span].watched, CAUSE_OPEN, time, NULL);
    }
    const uint8_t on_open = trigger_rules_with(watch->rules, CAUSE_OPEN);
    for (uint32_t i = 0; i < REQUEST_PLACES && watch->requests.was_used; i++) {
        struct open_request *request = &watch->requests.places[i];
        if ((request->watched.rules & on_open) == 0)
            continue;
        if (request->watched.begin > watch->last_gap) {
            judge(watch, &request->watched, CAUSE_OPEN, time, request);
        } else {
            request->watched.rules &= (uint8_t)~on_open;
            watch->requests.forgotten++;
        }
    }
}

uint64_t watch_take_forgotten(struct watch *watch)
{
    const uint64_t forgotten = watch->requests.forgotten;
    watch->requests.forgotten = 0;
    return forgotten;
}

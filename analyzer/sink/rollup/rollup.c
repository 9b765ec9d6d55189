#include "analyzer/sink/rollup/rollup.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/brackets.h"
#include "analyzer/base/text/utf8.h"
#include "analyzer/sink/rollup/durations.h"
#include "analyzer/sink/rollup/latecomers.h"

#include <string.h>
#include <xxhash.h>

static const char other[] = "(other)";

/* Stands for `(other)` in a path's key, where a span of that very name must not match. */
#define FOLDED_NAME UINT32_MAX

struct name_row {
    struct cost_sums sums; /* of folded spans; the rest come from their paths at the end */
    struct durations durations;
    latecomers late;
    uint32_t other_row; /* its detail row `(other)`, or 0 */
};

struct late_span {
    struct span_cost cost; /* for `(other)`, if a slower one comes */
    struct cost_sums sums; /* for its own row */
    int64_t id;
    bool is_outermost; /* in `(other)` */
    char detail[];
};

enum {
    NEAR_CHILDREN = 4,
    DETAIL_HASH_BITS = 1 << 21,
};

struct path {
    /* Its first children are found here, in memory that is at hand, and the rest in `path_ids`. */
    uint32_t child_names[NEAR_CHILDREN];
    uint32_t child_paths[NEAR_CHILDREN];
    struct cost_sums sums;
    struct timed_span slowest;
    uint32_t parent;
    uint32_t depth;
    uint32_t name;
    bool overlaps;
    bool outermost_in_name;
};

struct detail_row {
    struct cost_sums sums;
    struct timed_span slowest;
    uint32_t name;
    uint32_t detail;
};

struct detail_use {
    uint32_t first_row; /* most details are of one name, and need no map */
    bool is_referred_to;
};

/* Ids are indexes plus one. */
struct rollup {
    struct store *store;
    struct intern_table names;
    struct intern_table details;
    ARRAY(struct name_row) by_name;
    ARRAY(struct path) paths;
    ARRAY(struct detail_row) detail_rows;
    ARRAY(struct detail_use) by_detail;
    bool keeps_slowest_details;
    struct map path_ids;       /* by parent and name */
    struct map detail_row_ids; /* by name and detail, but for each first row */
    struct map open_names;     /* a set, by track and name, past ROLLUP_FIRST_NAMES */
    struct map open_details;   /* a set, by track and row */
    ended_inputs inputs;
    struct rollup_overflow overflow;
    int64_t last_loose_detail;
    size_t late_bytes; /* of the latecomers' details */
    /* A bit for each of `details`. It fits the cache, which their own table does not when full. */
    uint64_t detail_hashes[DETAIL_HASH_BITS / 64];
};

struct rollup *rollup_create(struct store *store)
{
    struct rollup *rollup = memory_zeroed(1, sizeof *rollup);
    rollup->store = store;
    /* Above every interned detail, `(other)` included. */
    rollup->last_loose_detail = ROLLUP_MAX_DETAIL_ROWS + 1;
    return rollup;
}

void rollup_keep_slowest_details(struct rollup *rollup)
{
    rollup->keeps_slowest_details = true;
}

uint32_t rollup_name(struct rollup *rollup, const char *text, size_t size)
{
    const uint32_t known = intern_find(&rollup->names, text, size);
    if (known != 0)
        return known;
    char *clean = utf8_clean_copy(text, size);
    const uint32_t name = intern(&rollup->names, clean, strlen(clean));
    free(clean);
    ARRAY_RESERVE(&rollup->by_name, name);
    rollup->by_name.count = rollup->names.texts.count;
    return name;
}

const char *rollup_name_text(const struct rollup *rollup, uint32_t name)
{
    return intern_text(&rollup->names, name);
}

static struct path *path_above(const struct rollup *rollup, uint32_t parent)
{
    return parent != 0 && parent != ROLLUP_OVERLAPPING ? &rollup->paths.items[parent - 1] : NULL;
}

static uint32_t add_path(struct rollup *rollup, uint32_t parent, uint32_t name)
{
    const struct path *above = path_above(rollup, parent);
    const struct path path = {
        .parent = above != NULL ? parent : 0,
        .depth = above != NULL ? above->depth + 1 : 0,
        .name = name,
        .overlaps = above != NULL ? above->overlaps : parent == ROLLUP_OVERLAPPING,
    };
    ARRAY_PUSH(&rollup->paths, path);
    const uint32_t id = (uint32_t)rollup->paths.count;
    struct path *near = path_above(rollup, parent);
    for (int slot = 0; near != NULL && slot < NEAR_CHILDREN; slot++) {
        if (near->child_names[slot] == 0) {
            near->child_names[slot] = name;
            near->child_paths[slot] = id;
            return id;
        }
    }
    map_add(&rollup->path_ids, map_pair(parent, name), id);
    return id;
}

/* 0 if there is none yet. */
static inline uint32_t find_path(const struct rollup *rollup, uint32_t parent, uint32_t name)
{
    const struct path *above = path_above(rollup, parent);
    uint32_t id = 0;
    /* Without a branch for each, which could not be predicted. */
    for (int slot = 0; above != NULL && slot < NEAR_CHILDREN; slot++)
        id |= above->child_paths[slot] & -(uint32_t)(above->child_names[slot] == name);
    return id != 0 ? id : (uint32_t)map_get(&rollup->path_ids, map_pair(parent, name));
}

static void place_in_new_path(struct rollup *rollup, uint32_t parent, struct rollup_place *place)
{
    if (rollup->paths.count < ROLLUP_MAX_PATHS) {
        place->path = add_path(rollup, parent, place->name);
        ARRAY_LAST(&rollup->paths)->outermost_in_name = place->outermost_in_name;
        return;
    }
    rollup->overflow.paths++;
    place->is_folded = true;
    const struct path *above = path_above(rollup, parent);
    place->outermost_in_path = above == NULL || above->name != FOLDED_NAME;
    place->path = place->outermost_in_path ? find_path(rollup, parent, FOLDED_NAME) : parent;
    if (place->path == 0)
        place->path = add_path(rollup, parent, FOLDED_NAME);
}

/* False if it is open already. */
static bool open_name(struct rollup *rollup, struct open_names *open, uint32_t name)
{
    if (name >= ROLLUP_FIRST_NAMES)
        return map_add(&rollup->open_names, map_pair(open->track, name), 1);
    const uint64_t before = open->first[name / 64];
    open->first[name / 64] |= (uint64_t)1 << name % 64;
    return open->first[name / 64] != before;
}

static void close_name(struct rollup *rollup, struct open_names *open,
                       const struct rollup_place *place)
{
    if (place->name < ROLLUP_FIRST_NAMES)
        open->first[place->name / 64] ^= (uint64_t)place->outermost_in_name << place->name % 64;
    else if (place->outermost_in_name)
        map_remove(&rollup->open_names, map_pair(open->track, place->name));
}

static uint32_t add_detail(struct rollup *rollup, const char *text, size_t size)
{
    const uint32_t detail = intern(&rollup->details, text, size);
    if (detail > rollup->by_detail.count) {
        ARRAY_PUSH(&rollup->by_detail, (struct detail_use){0});
        const uint64_t bit = XXH3_64bits(text, size) % DETAIL_HASH_BITS;
        rollup->detail_hashes[bit / 64] |= (uint64_t)1 << bit % 64;
    }
    return detail;
}

static uint32_t find_detail(const struct rollup *rollup, const char *text, size_t size)
{
    const uint64_t bit = XXH3_64bits(text, size) % DETAIL_HASH_BITS;
    const bool may_be_known = (rollup->detail_hashes[bit / 64] >> bit % 64 & 1) != 0;
    return may_be_known ? intern_find(&rollup->details, text, size) : 0;
}

/* 0 if there is none yet. */
static uint32_t find_detail_row(const struct rollup *rollup, uint32_t name, uint32_t detail)
{
    const uint32_t first = rollup->by_detail.items[detail - 1].first_row;
    if (first == 0 || rollup->detail_rows.items[first - 1].name == name)
        return first;
    return (uint32_t)map_get(&rollup->detail_row_ids, map_pair(name, detail));
}

static uint32_t detail_row_of(struct rollup *rollup, uint32_t name, uint32_t detail)
{
    const uint32_t known = find_detail_row(rollup, name, detail);
    if (known != 0)
        return known;
    struct detail_use *use = &rollup->by_detail.items[detail - 1];
    if (use->first_row == 0)
        use->first_row = (uint32_t)rollup->detail_rows.count + 1;
    else
        map_add(&rollup->detail_row_ids, map_pair(name, detail), rollup->detail_rows.count + 1);
    ARRAY_PUSH(&rollup->detail_rows, (struct detail_row){.name = name, .detail = detail});
    return (uint32_t)rollup->detail_rows.count;
}

static void place_detail(struct rollup *rollup, const char *text, size_t size,
                         struct rollup_place *place)
{
    const bool has_row_room = rollup->detail_rows.count < ROLLUP_MAX_DETAIL_ROWS;
    const bool has_text_room = rollup->details.bytes + size <= ROLLUP_MAX_DETAIL_BYTES;
    place->detail = has_row_room && has_text_room ? add_detail(rollup, text, size)
                                                  : find_detail(rollup, text, size);
    if (place->detail == 0)
        place->loose_detail = memory_copy_text(text, size);
    else if (has_row_room)
        place->detail_row = detail_row_of(rollup, place->name, place->detail);
    else
        place->detail_row = find_detail_row(rollup, place->name, place->detail);
    if (place->detail_row != 0)
        return;
    rollup->overflow.details++;
    place->is_late = true;
    struct name_row *row = &rollup->by_name.items[place->name - 1];
    if (row->other_row == 0)
        row->other_row =
            detail_row_of(rollup, place->name, add_detail(rollup, other, strlen(other)));
    place->detail_row = row->other_row;
}

void rollup_enter(struct rollup *rollup, struct open_names *open, uint32_t parent_path,
                  const struct sink_span *span, struct rollup_place *place)
{
    *place = (struct rollup_place){
        .name = span->name,
        .path = find_path(rollup, parent_path, span->name),
        .outermost_in_name = open_name(rollup, open, span->name),
        .outermost_in_path = true,
    };
    if (place->path == 0)
        place_in_new_path(rollup, parent_path, place);
    __builtin_prefetch(&rollup->paths.items[place->path - 1]);
    __builtin_prefetch(&rollup->paths.items[place->path - 1].sums.last_input);
    if (span->detail == NULL)
        return;
    if (utf8_is_clean(span->detail, span->detail_size)) {
        place_detail(rollup, span->detail, span->detail_size, place);
    } else {
        char *clean = utf8_clean_copy(span->detail, span->detail_size);
        place_detail(rollup, clean, strlen(clean), place);
        free(clean);
    }
    place->outermost_in_detail =
        map_add(&rollup->open_details, map_pair(open->track, place->detail_row), 1);
}

static void write_detail(struct store *store, int64_t id, const char *text)
{
    char *family = without_arguments(text);
    STORE_INSERT(store, "_detail", cell_integer(id), cell_text(text), cell_text(family));
    free(family);
}

/* A loose detail is written already. */
static void refer_to_detail(struct rollup *rollup, uint32_t detail)
{
    if (detail != 0 && detail <= rollup->by_detail.count)
        rollup->by_detail.items[detail - 1].is_referred_to = true;
}

int64_t rollup_keep_detail(struct rollup *rollup, const struct rollup_place *place)
{
    refer_to_detail(rollup, place->detail);
    if (place->loose_detail == NULL)
        return place->detail;
    rollup->last_loose_detail++;
    write_detail(rollup->store, rollup->last_loose_detail, place->loose_detail);
    return rollup->last_loose_detail;
}

const char *rollup_detail_text(const struct rollup *rollup, const struct rollup_place *place)
{
    return place->detail != 0 ? intern_text(&rollup->details, place->detail) : place->loose_detail;
}

uint32_t rollup_path_name(struct rollup *rollup, uint32_t path)
{
    const uint32_t name = path != 0 ? rollup->paths.items[path - 1].name : 0;
    return name == FOLDED_NAME ? rollup_name(rollup, other, strlen(other)) : name;
}

void rollup_detail_row(const struct rollup *rollup, uint32_t row, uint32_t *name, uint32_t *detail)
{
    *name = rollup->detail_rows.items[row - 1].name;
    *detail = rollup->detail_rows.items[row - 1].detail;
}

static void keep_slower(struct timed_span *slowest, struct timed_span span)
{
    if (span.id != 0 && span.dur >= slowest->dur)
        *slowest = span;
}

static void add_to_detail(struct rollup *rollup, struct detail_row *row,
                          const struct span_cost *cost, int64_t span_id, bool is_outermost)
{
    keep_slower(&row->slowest, (struct timed_span){cost->dur, span_id});
    sums_add(&row->sums, &rollup->inputs, cost, is_outermost);
}

/* False if the span is not among the slowest. */
static bool keep_latecomer(struct rollup *rollup, const struct rollup_place *place,
                           const struct span_cost *cost, int64_t span_id)
{
    latecomers *list = &rollup->by_name.items[place->name - 1].late;
    const bool may_grow = rollup->late_bytes < ROLLUP_MAX_DETAIL_BYTES;
    if (!latecomers_would_keep(list, cost->dur, may_grow))
        return false;
    const char *detail = place->loose_detail != NULL ? place->loose_detail
                                                     : intern_text(&rollup->details, place->detail);
    const size_t size = strlen(detail);
    struct late_span *span = memory_zeroed(1, sizeof *span + size + 1);
    *span = (struct late_span){*cost, .id = span_id, .is_outermost = place->outermost_in_detail};
    sums_add(&span->sums, &rollup->inputs, cost, true);
    memcpy(span->detail, detail, size + 1);
    rollup->late_bytes += size;
    struct late_span *displaced =
        latecomers_add(list, (struct latecomer){cost->dur, span}, may_grow);
    if (displaced != NULL) {
        add_to_detail(rollup, &rollup->detail_rows.items[place->detail_row - 1], &displaced->cost,
                      displaced->id, displaced->is_outermost);
        rollup->late_bytes -= strlen(displaced->detail);
        free(displaced);
    }
    return true;
}

/* Their texts get ids after those of the loose details. */
static void give_latecomers_rows(struct rollup *rollup, uint32_t name)
{
    latecomers *list = &rollup->by_name.items[name - 1].late;
    struct intern_table texts = {0};
    const size_t before = rollup->detail_rows.count;
    for (size_t at = 0; at < list->count; at++) {
        struct late_span *span = list->items[at].span;
        const size_t index = before + intern(&texts, span->detail, strlen(span->detail)) - 1;
        const bool is_new = index == rollup->detail_rows.count;
        if (is_new) {
            const struct rollup_place place = {.loose_detail = span->detail};
            ARRAY_PUSH(&rollup->detail_rows,
                       (struct detail_row){.name = name,
                                           .detail = (uint32_t)rollup_keep_detail(rollup, &place)});
        }
        struct detail_row *row = &rollup->detail_rows.items[index];
        keep_slower(&row->slowest, (struct timed_span){span->cost.dur, span->id});
        sums_merge(&row->sums, &rollup->inputs, &span->sums, is_new || span->is_outermost);
        free(span);
    }
    intern_free(&texts);
    ARRAY_FREE(list);
}

void rollup_leave(struct rollup *rollup, struct open_names *open, struct rollup_place *place,
                  const struct span_cost *cost, int64_t span_id)
{
    const struct timed_span timed = {cost->dur, span_id};
    struct name_row *row = &rollup->by_name.items[place->name - 1];
    struct path *path = &rollup->paths.items[place->path - 1];
    keep_slower(&path->slowest, timed);
    sums_add(&path->sums, &rollup->inputs, cost, place->outermost_in_path);
    if (place->is_folded)
        sums_add(&row->sums, &rollup->inputs, cost, place->outermost_in_name);
    if (cost->dur != SINK_UNKNOWN)
        durations_add(&row->durations, timed);
    close_name(rollup, open, place);
    if (place->detail_row == 0)
        return;
    if (!place->is_late || !keep_latecomer(rollup, place, cost, span_id))
        add_to_detail(rollup, &rollup->detail_rows.items[place->detail_row - 1], cost, span_id,
                      place->outermost_in_detail);
    if (place->outermost_in_detail)
        map_remove(&rollup->open_details, map_pair(open->track, place->detail_row));
    free(place->loose_detail);
}

void rollup_pause_input(struct rollup *rollup, bool has_allocations)
{
    ARRAY_PUSH(&rollup->inputs, has_allocations);
}

struct rollup_overflow rollup_end_input(struct rollup *rollup, bool has_allocations)
{
    rollup_pause_input(rollup, has_allocations);
    const struct rollup_overflow overflow = rollup->overflow;
    rollup->overflow = (struct rollup_overflow){0};
    return overflow;
}

/* The least `max_dur` among the slowest rows that are not `(other)`; 0 if there are few. */
static int64_t least_of_slowest_details(const struct rollup *rollup)
{
    const uint32_t other_detail = intern_find(&rollup->details, other, strlen(other));
    int64_t slowest[ROLLUP_SLOWEST_DETAILS] = {0}; /* the least first */
    for (size_t index = 0; index < rollup->detail_rows.count; index++) {
        const struct detail_row *row = &rollup->detail_rows.items[index];
        if (row->sums.max_dur <= slowest[0] || row->detail == other_detail)
            continue;
        size_t at = 0;
        for (; at + 1 < COUNT_OF(slowest) && slowest[at + 1] < row->sums.max_dur; at++)
            slowest[at] = slowest[at + 1];
        slowest[at] = row->sums.max_dur;
    }
    return slowest[0];
}

static void write_detail_rows(struct rollup *rollup)
{
    const int64_t least =
        rollup->keeps_slowest_details ? least_of_slowest_details(rollup) : INT64_MIN;
    for (size_t index = 0; index < rollup->detail_rows.count; index++) {
        const struct detail_row *row = &rollup->detail_rows.items[index];
        if (row->sums.calls == 0 || row->sums.max_dur < least)
            continue;
        refer_to_detail(rollup, row->detail);
        sums_write(&row->sums, &rollup->inputs, rollup->store, "_detail_summary",
                   STORE_CELLS(cell_id(row->name), cell_id(row->detail), cell_id(row->slowest.id)));
    }
}

static void write_rows(struct rollup *rollup)
{
    const uint32_t other_name = rollup_name(rollup, other, strlen(other));
    for (uint32_t id = 1; id <= rollup->paths.count; id++) {
        const struct path *path = &rollup->paths.items[id - 1];
        if (path->name != FOLDED_NAME)
            sums_merge(&rollup->by_name.items[path->name - 1].sums, &rollup->inputs, &path->sums,
                       path->outermost_in_name);
        sums_write(&path->sums, &rollup->inputs, rollup->store, "_path",
                   STORE_CELLS(cell_id(id), cell_id(path->parent), cell_integer(path->depth),
                               cell_id(path->name == FOLDED_NAME ? other_name : path->name),
                               cell_integer(path->overlaps), cell_id(path->slowest.id)));
    }
    for (uint32_t id = 1; id <= rollup->by_name.count; id++) {
        struct name_row *row = &rollup->by_name.items[id - 1];
        if (row->sums.calls > 0)
            sums_write(&row->sums, &rollup->inputs, rollup->store, "_summary",
                       STORE_CELLS(cell_id(id)));
        durations_finish(&row->durations, rollup->store, id);
        give_latecomers_rows(rollup, id);
    }
    write_detail_rows(rollup);
}

static void write_texts(const struct rollup *rollup)
{
    for (uint32_t id = 1; id <= rollup->names.texts.count; id++)
        STORE_INSERT(rollup->store, "_name", cell_id(id),
                     cell_text(intern_text(&rollup->names, id)));
    for (uint32_t id = 1; id <= rollup->details.texts.count; id++)
        if (!rollup->keeps_slowest_details || rollup->by_detail.items[id - 1].is_referred_to)
            write_detail(rollup->store, id, intern_text(&rollup->details, id));
}

void rollup_finish(struct rollup *rollup)
{
    write_rows(rollup);
    write_texts(rollup);
    intern_free(&rollup->names);
    intern_free(&rollup->details);
    ARRAY_FREE(&rollup->by_name);
    ARRAY_FREE(&rollup->by_detail);
    ARRAY_FREE(&rollup->paths);
    ARRAY_FREE(&rollup->detail_rows);
    ARRAY_FREE(&rollup->inputs);
    map_free(&rollup->path_ids);
    map_free(&rollup->detail_row_ids);
    map_free(&rollup->open_names);
    map_free(&rollup->open_details);
    free(rollup);
}

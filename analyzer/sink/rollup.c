#include "analyzer/sink/rollup.h"

#include "analyzer/sink/durations.h"
#include "analyzer/support/intern.h"
#include "analyzer/support/memory.h"
#include "analyzer/support/saturate.h"
#include "analyzer/support/utf8.h"

#include <string.h>

static const char other[] = "(other)";

/* Stands for `(other)` in a path's key, where a span of that very name must not match. */
#define FOLDED_NAME UINT32_MAX

struct sums {
    int64_t calls;
    int64_t min_dur;
    int64_t max_dur;
    struct span_cost cost;
    bool has_times;
    uint32_t last_input;  /* the latest to add here, from 0 */
    bool has_allocations; /* true of an input before that one */
};

struct name_row {
    struct sums sums;
    struct durations durations;
};

struct path {
    struct sums sums;
    uint32_t parent;
    uint32_t depth;
    uint32_t name;
    bool overlaps;
};

struct detail_row {
    struct sums sums;
    uint32_t name;
    uint32_t detail;
};

/* Ids are indexes plus one. */
struct rollup {
    struct store *store;
    struct intern_table names;
    struct intern_table details;
    ARRAY(struct name_row) by_name;
    ARRAY(struct path) paths;
    ARRAY(struct detail_row) detail_rows;
    struct map path_ids;       /* by parent and name */
    struct map detail_row_ids; /* by name and detail */
    struct map open_names;     /* a set, by track and name */
    struct map open_details;   /* a set, by track and row */
    ARRAY(bool) input_has_allocations;
    struct rollup_overflow overflow;
    int64_t last_loose_detail;
};

struct rollup *rollup_create(struct store *store)
{
    struct rollup *rollup = memory_zeroed(1, sizeof *rollup);
    rollup->store = store;
    /* Above every interned detail, `(other)` included. */
    rollup->last_loose_detail = ROLLUP_MAX_DETAIL_ROWS + 1;
    return rollup;
}

uint32_t rollup_name(struct rollup *rollup, const char *text, size_t size)
{
    char *clean = utf8_clean_copy(text, size);
    const uint32_t name = intern(&rollup->names, clean, strlen(clean));
    free(clean);
    ARRAY_RESERVE(&rollup->by_name, name);
    rollup->by_name.count = rollup->names.texts.count;
    return name;
}

static const struct path *path_above(const struct rollup *rollup, uint32_t parent)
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
    map_add(&rollup->path_ids, map_pair(parent, name), rollup->paths.count);
    return (uint32_t)rollup->paths.count;
}

static uint32_t find_path(struct rollup *rollup, uint32_t parent, uint32_t name)
{
    const uint32_t known = (uint32_t)map_get(&rollup->path_ids, map_pair(parent, name));
    if (known != 0)
        return known;
    if (rollup->paths.count < ROLLUP_MAX_PATHS)
        return add_path(rollup, parent, name);
    rollup->overflow.paths++;
    const struct path *above = path_above(rollup, parent);
    if (above != NULL && above->name == FOLDED_NAME)
        return parent;
    const uint32_t folded = (uint32_t)map_get(&rollup->path_ids, map_pair(parent, FOLDED_NAME));
    return folded != 0 ? folded : add_path(rollup, parent, FOLDED_NAME);
}

static uint32_t detail_row_of(struct rollup *rollup, uint32_t name, uint32_t detail)
{
    if (!map_add(&rollup->detail_row_ids, map_pair(name, detail), rollup->detail_rows.count + 1))
        return (uint32_t)map_get(&rollup->detail_row_ids, map_pair(name, detail));
    ARRAY_PUSH(&rollup->detail_rows, (struct detail_row){.name = name, .detail = detail});
    return (uint32_t)rollup->detail_rows.count;
}

static void place_detail(struct rollup *rollup, const char *text, size_t size,
                         struct rollup_place *place)
{
    const bool has_row_room = rollup->detail_rows.count < ROLLUP_MAX_DETAIL_ROWS;
    const bool has_text_room = rollup->details.bytes + size <= ROLLUP_MAX_DETAIL_BYTES;
    place->detail = has_row_room && has_text_room ? intern(&rollup->details, text, size)
                                                  : intern_find(&rollup->details, text, size);
    if (place->detail == 0)
        place->loose_detail = memory_copy_text(text, size);
    else if (has_row_room)
        place->detail_row = detail_row_of(rollup, place->name, place->detail);
    else
        place->detail_row =
            (uint32_t)map_get(&rollup->detail_row_ids, map_pair(place->name, place->detail));
    if (place->detail_row != 0)
        return;
    rollup->overflow.details++;
    place->detail_row =
        detail_row_of(rollup, place->name, intern(&rollup->details, other, strlen(other)));
}

void rollup_enter(struct rollup *rollup, uint32_t track, uint32_t parent_path,
                  const struct sink_span *span, struct rollup_place *place)
{
    const uint32_t path = find_path(rollup, parent_path, span->name);
    *place = (struct rollup_place){
        .name = span->name,
        .path = path,
        .outermost_in_name = map_add(&rollup->open_names, map_pair(track, span->name), 1),
        .outermost_in_path = path != parent_path,
    };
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
        map_add(&rollup->open_details, map_pair(track, place->detail_row), 1);
}

int64_t rollup_keep_detail(struct rollup *rollup, const struct rollup_place *place)
{
    if (place->loose_detail == NULL)
        return place->detail;
    rollup->last_loose_detail++;
    STORE_INSERT(rollup->store, "_detail", cell_integer(rollup->last_loose_detail),
                 cell_text(place->loose_detail));
    return rollup->last_loose_detail;
}

void rollup_detail_row(const struct rollup *rollup, uint32_t row, uint32_t *name, uint32_t *detail)
{
    *name = rollup->detail_rows.items[row - 1].name;
    *detail = rollup->detail_rows.items[row - 1].detail;
}

/* Only once the last input to add here has ended. */
static bool has_allocations(const struct rollup *rollup, const struct sums *sums)
{
    return sums->has_allocations || rollup->input_has_allocations.items[sums->last_input];
}

static void add_times(struct sums *sums, const struct span_cost *cost, bool outermost)
{
    if (!sums->has_times || cost->dur < sums->min_dur)
        sums->min_dur = cost->dur;
    sums->has_times = true;
    if (cost->dur > sums->max_dur)
        sums->max_dur = cost->dur;
    saturating_add(&sums->cost.self_dur, cost->self_dur);
    if (outermost)
        saturating_add(&sums->cost.dur, cost->dur);
}

static void add(const struct rollup *rollup, struct sums *sums, const struct span_cost *cost,
                bool outermost)
{
    const uint32_t input = (uint32_t)rollup->input_has_allocations.count;
    if (sums->last_input != input) {
        sums->has_allocations = sums->calls > 0 && has_allocations(rollup, sums);
        sums->last_input = input;
    }
    sums->calls++;
    sums->cost.gives_bytes |= cost->gives_bytes;
    if (cost->dur != SINK_UNKNOWN)
        add_times(sums, cost, outermost);
    if (cost->alloc_count == 0 && cost->alloc_bytes == 0)
        return;
    saturating_add(&sums->cost.self_alloc_bytes, cost->self_alloc_bytes);
    saturating_add(&sums->cost.self_alloc_count, cost->self_alloc_count);
    if (outermost) {
        saturating_add(&sums->cost.alloc_bytes, cost->alloc_bytes);
        saturating_add(&sums->cost.alloc_count, cost->alloc_count);
    }
}

void rollup_leave(struct rollup *rollup, uint32_t track, struct rollup_place *place,
                  const struct span_cost *cost, int64_t span_id)
{
    struct name_row *row = &rollup->by_name.items[place->name - 1];
    add(rollup, &row->sums, cost, place->outermost_in_name);
    if (cost->dur != SINK_UNKNOWN)
        durations_add(&row->durations, (struct timed_span){cost->dur, span_id});
    add(rollup, &rollup->paths.items[place->path - 1].sums, cost, place->outermost_in_path);
    if (place->outermost_in_name)
        map_remove(&rollup->open_names, map_pair(track, place->name));
    if (place->detail_row == 0)
        return;
    add(rollup, &rollup->detail_rows.items[place->detail_row - 1].sums, cost,
        place->outermost_in_detail);
    if (place->outermost_in_detail)
        map_remove(&rollup->open_details, map_pair(track, place->detail_row));
    free(place->loose_detail);
}

struct rollup_overflow rollup_end_input(struct rollup *rollup, bool has_allocations)
{
    ARRAY_PUSH(&rollup->input_has_allocations, has_allocations);
    const struct rollup_overflow overflow = rollup->overflow;
    rollup->overflow = (struct rollup_overflow){0};
    return overflow;
}

enum {
    MAX_KEY_CELLS = 5,
    SUM_CELLS = 9
};

static void write_sums(const struct rollup *rollup, const struct sums *sums, const char *table,
                       const struct cell *key, size_t key_count)
{
    const bool given = has_allocations(rollup, sums);
    const struct cell values[SUM_CELLS] = {
        cell_integer(sums->calls),
        cell_if(sums->has_times, sums->cost.dur),
        cell_if(sums->has_times, sums->cost.self_dur),
        cell_if(sums->has_times, sums->min_dur),
        cell_if(sums->has_times, sums->max_dur),
        cell_if(given || sums->cost.gives_bytes, sums->cost.alloc_bytes),
        cell_if(given, sums->cost.alloc_count),
        cell_if(given || sums->cost.gives_bytes, sums->cost.self_alloc_bytes),
        cell_if(given, sums->cost.self_alloc_count),
    };
    struct cell cells[MAX_KEY_CELLS + SUM_CELLS];
    memcpy(cells, key, key_count * sizeof *key);
    memcpy(cells + key_count, values, sizeof values);
    store_insert(rollup->store, table, cells, key_count + SUM_CELLS);
}

static void write_rows(struct rollup *rollup)
{
    const uint32_t other_name = rollup_name(rollup, other, strlen(other));
    for (uint32_t id = 1; id <= rollup->by_name.count; id++) {
        struct name_row *row = &rollup->by_name.items[id - 1];
        if (row->sums.calls > 0)
            write_sums(rollup, &row->sums, "_summary", STORE_CELLS(cell_id(id)));
        durations_finish(&row->durations, rollup->store, id);
    }
    for (uint32_t id = 1; id <= rollup->paths.count; id++) {
        const struct path *path = &rollup->paths.items[id - 1];
        write_sums(rollup, &path->sums, "_path",
                   STORE_CELLS(cell_id(id), cell_id(path->parent), cell_integer(path->depth),
                               cell_id(path->name == FOLDED_NAME ? other_name : path->name),
                               cell_integer(path->overlaps)));
    }
    for (size_t index = 0; index < rollup->detail_rows.count; index++) {
        const struct detail_row *row = &rollup->detail_rows.items[index];
        write_sums(rollup, &row->sums, "_detail_summary",
                   STORE_CELLS(cell_id(row->name), cell_id(row->detail)));
    }
}

static void write_texts(struct store *store, const char *table, const struct intern_table *texts)
{
    for (uint32_t id = 1; id <= texts->texts.count; id++)
        store_insert(store, table, STORE_CELLS(cell_id(id), cell_text(intern_text(texts, id))));
}

void rollup_finish(struct rollup *rollup)
{
    write_rows(rollup);
    write_texts(rollup->store, "_name", &rollup->names);
    write_texts(rollup->store, "_detail", &rollup->details);
    intern_free(&rollup->names);
    intern_free(&rollup->details);
    ARRAY_FREE(&rollup->by_name);
    ARRAY_FREE(&rollup->paths);
    ARRAY_FREE(&rollup->detail_rows);
    ARRAY_FREE(&rollup->input_has_allocations);
    map_free(&rollup->path_ids);
    map_free(&rollup->detail_row_ids);
    map_free(&rollup->open_names);
    map_free(&rollup->open_details);
    free(rollup);
}

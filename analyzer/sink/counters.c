#include "analyzer/sink/counters.h"

static void add(struct counter_rows *table, struct counter_row part)
{
    const uint64_t key = map_pair(part.place, part.name << 1 | part.kind);
    const uint64_t known = map_get(&table->indexes, key);
    if (known == 0) {
        ARRAY_PUSH(&table->rows, part);
        map_add(&table->indexes, key, table->rows.count);
        return;
    }
    int64_t *value = &table->rows.items[known - 1].value;
    if (part.kind == SINK_PEAK)
        *value = part.value > *value ? part.value : *value;
    else if (__builtin_add_overflow(*value, part.value, value))
        *value = part.value > 0 ? INT64_MAX : -INT64_MAX;
}

void counters_add(struct counters *counters, const struct rollup_place *place, uint32_t name,
                  enum sink_counter_kind kind, int64_t value)
{
    add(&counters->by_path, (struct counter_row){place->path, name, kind, value});
    add(&counters->by_name, (struct counter_row){place->name, name, kind, value});
    if (place->detail_row != 0)
        add(&counters->by_detail, (struct counter_row){place->detail_row, name, kind, value});
}

#define COUNTER_CELLS(row) \
    cell_id((row)->name), cell_integer((row)->kind), cell_integer((row)->value)

static void free_rows(struct counter_rows *table)
{
    ARRAY_FREE(&table->rows);
    map_free(&table->indexes);
}

void counters_finish(struct counters *counters, const struct rollup *rollup, struct store *store)
{
    for (size_t index = 0; index < counters->by_path.rows.count; index++) {
        const struct counter_row *row = &counters->by_path.rows.items[index];
        STORE_INSERT(store, "_path_counter", cell_id(row->place), COUNTER_CELLS(row));
    }
    for (size_t index = 0; index < counters->by_name.rows.count; index++) {
        const struct counter_row *row = &counters->by_name.rows.items[index];
        STORE_INSERT(store, "_name_counter", cell_id(row->place), COUNTER_CELLS(row));
    }
    for (size_t index = 0; index < counters->by_detail.rows.count; index++) {
        const struct counter_row *row = &counters->by_detail.rows.items[index];
        uint32_t name;
        uint32_t detail;
        rollup_detail_row(rollup, row->place, &name, &detail);
        STORE_INSERT(store, "_detail_counter", cell_id(name), cell_id(detail), COUNTER_CELLS(row));
    }
    free_rows(&counters->by_path);
    free_rows(&counters->by_name);
    free_rows(&counters->by_detail);
}

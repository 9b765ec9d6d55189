#include "tests/unit/support/sink_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void blocks_keep_their_owner_and_their_heap(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    fixture_start(&fixture, false);
    fixture_input(&fixture, NULL);
    struct sink_track *one = fixture_thread(&fixture, 1);
    struct sink_track *other = fixture_thread(&fixture, 2);
    const uint32_t heap = sink_name(fixture.sink, "heap", 4);
    const uint32_t arena = sink_name(fixture.sink, "arena", 5);
    sink_alloc(one, &(struct sink_block){1, heap, 0, 5});
    fixture_begin(&fixture, one, 2, "parse", NULL);
    fixture_begin(&fixture, other, 2, "emit", NULL);
    sink_alloc(one, &(struct sink_block){3, heap, 16, 100});
    sink_alloc(one, &(struct sink_block){4, arena, 16, 7});
    sink_alloc(other, &(struct sink_block){5, heap, 32, 40});
    sink_free(other, &(struct sink_block){6, heap, 16, 0});
    sink_alloc(other, &(struct sink_block){7, heap, 32, 60});
    sink_free(other, &(struct sink_block){8, heap, 48, 0});
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db, "SELECT heap, peak_ts, peak_bytes, peak_count, end_bytes FROM heap ORDER BY 1",
                "arena|4|7|1|7 / heap|5|145|3|65");
    assert_rows(db,
                "SELECT name, peak_bytes, end_bytes FROM heap_path LEFT JOIN call_tree"
                " ON id = path_id WHERE heap = 'heap' ORDER BY 1",
                "-|5|5 / emit|40|60 / parse|100|0");
    assert_rows(db, "SELECT unmatched_free_count, repeated_alloc_count FROM process", "1|1");
    assert_rows(db, "SELECT kind, count FROM diagnostic", "unmatched_free|1");
    sqlite3_close(db);
}

static void churn_agrees_with_a_plain_array(void **state)
{
    (void)state;
    enum {
        ADDRESSES = 3000,
        STEPS = 200000
    };
    struct sink_fixture fixture;
    fixture_start(&fixture, false);
    fixture_input(&fixture, NULL);
    sink_limit_coverage(fixture.sink, COVERAGE_WINDOW);
    struct sink_track *track = fixture_thread(&fixture, 1);
    const uint32_t heap = sink_name(fixture.sink, "heap", 4);
    long sizes[ADDRESSES] = {0};
    long live = 0;
    long peak = 0;
    long unmatched = 0;
    unsigned seed = 1;
    for (int64_t step = 0; step < STEPS; step++) {
        const size_t index = (size_t)rand_r(&seed) % ADDRESSES;
        const long size = rand_r(&seed) % 2 ? 1 + rand_r(&seed) % 999 : 0;
        const struct sink_block block = {step * 100000, heap, index * 4096, (uint64_t)size};
        (size > 0 ? sink_alloc : sink_free)(track, &block);
        unmatched += size == 0 && sizes[index] == 0;
        live += size - sizes[index];
        sizes[index] = size;
        peak = live > peak ? live : peak;
    }
    sqlite3 *db = fixture_finish(&fixture);
    char expected[96];
    snprintf(expected, sizeof expected, "%ld|%ld", peak, live);
    assert_rows(db, "SELECT peak_bytes, end_bytes FROM heap", expected);
    assert_rows(db, "SELECT peak_bytes, end_bytes FROM heap_path", expected);
    assert_rows(db,
                "SELECT max(peak_bytes), (SELECT live_bytes FROM heap_timeline ORDER BY ts DESC)"
                " FROM heap_timeline",
                expected);
    assert_rows(db, "SELECT count(*) BETWEEN 500 AND 1000 FROM heap_timeline", "1");
    snprintf(expected, sizeof expected, "%ld|window", unmatched);
    assert_rows(db, "SELECT unmatched_free_count, live_coverage FROM process", expected);
    assert_rows(db, "SELECT count(*) FROM diagnostic", "0");
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_keep_their_owner_and_their_heap),
        cmocka_unit_test(churn_agrees_with_a_plain_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

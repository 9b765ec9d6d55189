/* The requests that a rotated file lists, whatever the order in which their lanes were encoded. */
#include "format/buffer.h"
#include "format/encode/unpaired.h"
#include "tests/unit/support/trace_fixture.h"

static void begin(struct unpaired *table, uint64_t id, uint64_t tick)
{
    unpaired_note(table, (struct request_mark){.id = id, .tick = tick});
}

static void end(struct unpaired *table, uint64_t id, uint64_t tick)
{
    unpaired_note(table, (struct request_mark){.id = id, .tick = tick, .is_end = true});
}

/* Begins count up and ends down. */
static int64_t sum_of_ticks(const struct unpaired *table)
{
    int64_t sum = 0;
    uint32_t position = 0;
    for (const struct request_mark *mark; (mark = unpaired_next(table, &position, 0)) != NULL;)
        sum += mark->is_end ? -(int64_t)mark->tick : (int64_t)mark->tick;
    return sum;
}

static void halves_pair_in_any_order(void **state)
{
    (void)state;
    struct unpaired *table = pages_map(sizeof *table);
    end(table, 0, 2000);
    assert_int_equal(sum_of_ticks(table), -2000);
    begin(table, 0, 1000);
    assert_int_equal(sum_of_ticks(table), 0);

    begin(table, 0, 3000);
    begin(table, 0, 5000);
    end(table, 0, 4000);
    assert_int_equal(sum_of_ticks(table), 5000);

    end(table, 1, 6000);
    begin(table, 1, 6010); /* skewed */
    assert_int_equal(sum_of_ticks(table), 5000);

    unpaired_note_gap(table, 7000);
    begin(table, 2, 8000);
    assert_int_equal(sum_of_ticks(table), 8000);
    pages_unmap(table, sizeof *table);
}

static void a_flood_neither_hides_nor_invents_an_open_request(void **state)
{
    (void)state;
    const uint64_t flood = 400000;
    struct unpaired *table = pages_map(sizeof *table);
    begin(table, 0, 7);
    for (uint64_t id = 1; id <= flood; id++)
        end(table, id, 1000 * id + 500);
    for (uint64_t id = 1; id <= flood; id++)
        begin(table, id, 1000 * id);
    assert_int_equal(sum_of_ticks(table), 7);
    pages_unmap(table, sizeof *table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_pair_in_any_order),
        cmocka_unit_test(a_flood_neither_hides_nor_invents_an_open_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

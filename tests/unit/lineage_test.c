#include "tests/unit/support/sink_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

struct life {
    const char *name;
    int64_t pid;
    int64_t parent_pid;
    int64_t start_ts;
    int64_t end_ts;
    const char *ending;
    const char *boot_id;
};

static const struct life lives[] = {
    {"make", 10, 1, 0, 1000, "exited", "one"},    {"fork", 11, 10, 10, 20, "executed", "one"},
    {"sh", 11, 10, 30, 60, "executed", "one"},    {"job", 12, 11, 40, 80, "executed", "one"},
    {"cc", 11, 10, 70, 100, "exited", "one"},     {"orphan", 12, 1, 110, 120, "died", "one"},
    {"stray", 13, 11, 150, 160, "exited", "one"}, {"reuse", 11, 10, 200, 300, "exited", "one"},
    {"ld", 14, 11, 210, 220, "exited", "one"},    {"elsewhere", 15, 10, 50, 60, "exited", "two"},
    {"itself", 16, 16, 50, 60, "exited", "one"},
};

static void links_hold_in_any_order(void **state)
{
    (void)state;
    /* The count is prime, so each stride is another permutation. */
    for (size_t stride = 1; stride < COUNT_OF(lives); stride++) {
        struct sink_fixture fixture;
        fixture_start(&fixture, false);
        for (size_t index = 0; index < COUNT_OF(lives); index++) {
            const struct life *life = &lives[(index + 1) * stride % COUNT_OF(lives)];
            const struct sink_process process = {
                .name = life->name,
                .pid = life->pid,
                .parent_pid = life->parent_pid,
                .start_ts = life->start_ts,
                .end_ts = life->end_ts,
                .ending = life->ending,
                .boot_id = life->boot_id,
            };
            fixture_input(&fixture, &process);
        }
        sqlite3 *db = fixture_finish(&fixture);
        assert_rows(db,
                    "SELECT p.name, parent.name, previous.name FROM process p"
                    " LEFT JOIN process parent ON parent.upid = p.parent_upid"
                    " LEFT JOIN process previous ON previous.upid = p.previous_upid ORDER BY 1",
                    "cc|make|sh / elsewhere|-|- / fork|make|- / itself|-|- / job|sh|- / "
                    "ld|reuse|- / make|-|- / orphan|sh|job / reuse|make|- / sh|make|fork / "
                    "stray|-|-");
        sqlite3_close(db);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_hold_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

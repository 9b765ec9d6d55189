/* A time range within one run of a database. Both are made of temporary views. */
#include "analyzer/base/memory.h"
#include "analyzer/import/load.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/selection/apply.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

static struct error error;

static void append_span(const char *directory, const char *target, int microseconds)
{
    char *path = memory_format("%s/profile.json", directory);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "[{\"ph\":\"X\",\"name\":\"a\",\"ts\":0,\"dur\":%d,\"pid\":1,\"tid\":1}]",
            microseconds);
    fclose(file);
    const struct load_options options = {.spans = true, .append = true};
    assert_true(load_import((const char *[]){path}, 1, target, &options, &error));
    unlink(path);
    free(path);
}

static int64_t total_of(sqlite3 *db)
{
    int64_t total = 0;
    assert_true(rows_each(db, "SELECT total_dur FROM summary", row_take_number, &total, &error));
    return total;
}

static void test_lifting_a_range_shows_the_run_again(void **state)
{
    (void)state;
    char directory[] = "/tmp/passtrace-test-XXXXXX";
    assert_non_null(mkdtemp(directory));
    char *target = memory_format("%s/db", directory);
    append_span(directory, target, 10);
    append_span(directory, target, 30);
    sqlite3 *db =
        load_open((const char *[]){target}, 1, &(struct load_options){.run = "2"}, &error);
    unlink(target);
    rmdir(directory);
    free(target);
    assert_non_null(db);
    assert_int_equal(total_of(db), 30000);
    struct selection_outcome outcome;
    const struct selection start = {.of = {[SELECT_UNTIL] = "4us"}};
    assert_true(selection_apply(db, &start, SELECT_TOTALS, &outcome, &error));
    assert_int_equal(total_of(db), 4000);
    assert_true(selection_apply(db, &(struct selection){0}, SELECT_TOTALS, &outcome, &error));
    assert_int_equal(total_of(db), 30000);
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_lifting_a_range_shows_the_run_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

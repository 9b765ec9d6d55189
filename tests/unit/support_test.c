#include "analyzer/base/intern.h"
#include "analyzer/base/text/utf8.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void map_agrees_with_an_array(void **state)
{
    (void)state;
    enum {
        KEYS = 500
    };
    uint64_t model[KEYS] = {0};
    struct map map = {0};
    unsigned seed = 1;
    for (uint64_t step = 1; step <= 100000; step++) {
        const uint32_t index = (uint32_t)rand_r(&seed) % KEYS;
        const uint64_t key = map_pair(index % 7, index / 7);
        assert_int_equal(map_get(&map, key), model[index]);
        if (rand_r(&seed) % 2 == 0) {
            map_remove(&map, key);
            model[index] = 0;
        } else {
            assert_int_equal(map_add(&map, key, step), model[index] == 0);
            model[index] = model[index] != 0 ? model[index] : step;
        }
    }
    map_free(&map);
}

static void equal_texts_share_an_id(void **state)
{
    (void)state;
    struct intern_table table = {0};
    for (int round = 0; round < 2; round++)
        for (uint32_t id = 1; id <= 5000; id++) {
            char text[16];
            snprintf(text, sizeof text, "%u", id);
            assert_int_equal(intern(&table, text, strlen(text)), id);
            assert_string_equal(intern_text(&table, id), text);
        }
    assert_int_equal(intern_find(&table, "12x", 2), 12);
    assert_int_equal(intern_find(&table, "12\0", 3), 0);
    assert_int_equal(intern(&table, NULL, 0), 5001);
    intern_free(&table);
}

static void assert_cleaned(const char *text, size_t size, const char *expected)
{
    char *clean = utf8_clean_copy(text, size);
    assert_string_equal(clean, expected);
    free(clean);
}

static void valid_text_is_kept(void **state)
{
    (void)state;
    const char text[] = "a\n\x1b\xc2\x80\xe0\xa0\x80\xed\x9f\xbf\xf0\x90\x80\x80\xf4\x8f\xbf\xbf";
    assert_cleaned(text, strlen(text), text);
}

static void invalid_bytes_are_spelled_out(void **state)
{
    (void)state;
    assert_cleaned("a\0b", 3, "a\\x00b");
    assert_cleaned("eight ok, a\0b and more", 22, "eight ok, a\\x00b and more");
    assert_cleaned("eight ok, caf\xe9 and more", 23, "eight ok, caf\\xe9 and more");
    assert_cleaned("caf\xe9!", 5, "caf\\xe9!");
    assert_cleaned("\xc0\x80", 2, "\\xc0\\x80");
    assert_cleaned("\xe0\x9f\xbf", 3, "\\xe0\\x9f\\xbf");
    assert_cleaned("\xed\xa0\x80", 3, "\\xed\\xa0\\x80");
    assert_cleaned("\xf0\x8f\xbf\xbf", 4, "\\xf0\\x8f\\xbf\\xbf");
    assert_cleaned("\xf4\x90\x80\x80", 4, "\\xf4\\x90\\x80\\x80");
    assert_cleaned("\xe2\x82\xac", 2, "\\xe2\\x82");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(equal_texts_share_an_id),
        cmocka_unit_test(valid_text_is_kept),
        cmocka_unit_test(invalid_bytes_are_spelled_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

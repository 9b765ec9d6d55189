#include "analyzer/base/text/quote.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/frontend/tables/table.h"
#include "analyzer/query/cost.h"

#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static char written[1 << 16];

static FILE *capture(void)
{
    written[0] = '\0';
    return fmemopen(written, sizeof written, "w");
}

static const char *captured(FILE *out)
{
    assert_int_equal(fclose(out), 0);
    return written;
}

static int use_utf8(void **state)
{
    (void)state;
    return setlocale(LC_CTYPE, "C.UTF-8") ? 0 : -1;
}

static void figures_round_before_they_choose_a_unit(void **state)
{
    (void)state;
    static const struct {
        struct readable (*format)(int64_t);
        int64_t value;
        const char *text;
    } cases[] = {
        {readable_duration, 0, "0 ns"},
        {readable_duration, 999, "999 ns"},
        {readable_duration, 9996, "10.0 us"},
        {readable_duration, 999700, "1.00 ms"},
        {readable_duration, -1500000, "-1.50 ms"},
        {readable_duration, 59940000000, "59.9 s"},
        {readable_duration, 59960000000, "1m 00s"},
        {readable_duration, 125000000000, "2m 05s"},
        {readable_duration, 3599600000000, "1h 00m"},
        {readable_duration, 90000000000000, "1d 01h"},
        {readable_duration, QUERY_UNKNOWN, "-"},
        {readable_size, 1023, "1023 B"},
        {readable_size, 1536, "1.50 KiB"},
        {readable_size, 1048575, "1.00 MiB"},
        {readable_size, INT64_MAX, "8.00 EiB"},
        {readable_count, 99999, "99,999"},
        {readable_count, 4560000, "4.56 M"},
        {readable_exact, -123456, "-123,456"},
        {readable_exact, INT64_MAX, "9,223,372,036,854,775,807"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(cases[i].format(cases[i].value).text, cases[i].text);
    assert_string_equal(readable_share(3, 40).text, "7.5%");
    assert_string_equal(readable_share(9999, 10000).text, "100%");
    assert_string_equal(readable_share(0, 0).text, "-");
}

static void figures_keep_to_their_width(void **state)
{
    (void)state;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        for (int64_t value = INT64_MAX; value > 0; value -= value / 64 + 1)
            assert_in_range(strlen(readable_in(measures[figure].unit, value).text), 1,
                            READABLE_WIDTH);
}

static const char *printed(const char *text)
{
    FILE *out = capture();
    text_print(out, text);
    return captured(out);
}

static void controls_are_spelled_out(void **state)
{
    (void)state;
    assert_string_equal(printed("a\033[2J\r\n\t\x7f"), "a\\x1b[2J\\r\\n\\t\\x7f");
    assert_string_equal(printed("\xc2\x9b \x9b \xe6\x97"), "\\u009b \\x9b \\xe6\\x97");
    assert_string_equal(printed("\xe2\x80\x8f\xf3\xa0\x81\x81"), "\\u200f\\U000e0041");
    assert_string_equal(printed("日本 é \\"), "日本 é \\");
    assert_int_equal(text_width("日本e\xcc\x81\n"), 7);
}

static void assert_fit(const char *text, size_t columns, const char *expected, size_t width)
{
    char buffer[64];
    assert_int_equal(text_fit(buffer, sizeof buffer, text, columns), width);
    assert_string_equal(buffer, expected);
    FILE *out = capture();
    assert_int_equal(text_print_fit(out, text, columns), width);
    assert_string_equal(captured(out), expected);
}

static void cuts_fall_between_characters(void **state)
{
    (void)state;
    assert_fit("parse", 5, "parse", 5);
    assert_fit("parser", 5, "pars…", 5);
    assert_fit("日本語", 4, "日…", 3);
    assert_fit("ab\033cd", 5, "ab…", 3);
    assert_fit("ab", 0, "", 0);
    char small[7];
    assert_int_equal(text_fit(small, sizeof small, "日本語", 80), 3);
    assert_string_equal(small, "日…");
}

static void an_ascii_locale_gets_only_ascii(void **state)
{
    (void)state;
    setlocale(LC_CTYPE, "C");
    assert_string_equal(printed("é"), "\\xc3\\xa9");
    assert_fit("typecheck", 7, "type...", 7);
    assert_fit("typecheck", 2, "ty", 2);
}

static const char *quoted(void (*quote)(FILE *, const char *, size_t), const char *text)
{
    FILE *out = capture();
    quote(out, text, strlen(text));
    return captured(out);
}

static void json_strings_are_valid_and_inert(void **state)
{
    (void)state;
    assert_string_equal(quoted(quote_json, "\"\\\n\033é"), "\"\\\"\\\\\\n\\u001bé\"");
    assert_string_equal(quoted(quote_json, "\xed\xa0\x80"), "\"\\\\xed\\\\xa0\\\\x80\"");
    assert_string_equal(quoted(quote_json, "\xc2\x9b\xf3\xa0\x81\x81"),
                        "\"\\u009b\\udb40\\udc41\"");
}

static void csv_text_is_never_a_formula(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"=1+1", "'=1+1"},        {"@x", "'@x"},         {"+1", "'+1"},
        {"-O2", "'-O2"},          {"-1+1", "'-1+1"},     {" =x", "' =x"},
        {"\t=x", "\"'\t=x\""},    {"-12.5", "-12.5"},    {"a=b", "a=b"},
        {"a,\"b", "\"a,\"\"b\""}, {"a;=b", "\"a;=b\""},  {"", "\"\""},
        {"a\r\nb", "\"a\r\nb\""}, {"a\rb", "\"a\\rb\""}, {"\033\xff", "\\x1b\\xff"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(quoted(quote_csv, cases[i][0]), cases[i][1]);
}

static const char *sample_table(enum table_format format)
{
    FILE *out = capture();
    struct table *table = table_begin(out, format, (const char *[]){"id", "name", "id"}, 3);
    table_integer(table, -100);
    table_text(table, "日本語");
    table_real(table, 0.1);
    table_figure(table, QUERY_UNKNOWN);
    table_blob(table, "\x01\xfe", 2);
    table_real(table, INFINITY);
    table_end(table);
    return captured(out);
}

static void a_table_has_three_forms(void **state)
{
    (void)state;
    assert_string_equal(sample_table(TABLE_ALIGNED), "  id  name       id\n"
                                                     "-100  日本語    0.1\n"
                                                     "   -  01fe    9e999\n");
    assert_string_equal(sample_table(TABLE_CSV),
                        "id,name,id\r\n-100,日本語,0.1\r\n,01fe,9e999\r\n");
    assert_string_equal(sample_table(TABLE_JSON),
                        "[\n{\"id\": -100, \"name\": \"日本語\", \"id:1\": 0.1},\n"
                        "{\"id\": null, \"name\": \"01fe\", \"id:1\": 9e999}\n]\n");
}

static void an_aligned_table_streams(void **state)
{
    (void)state;
    FILE *out = capture();
    struct table *table = table_begin(out, TABLE_ALIGNED, (const char *[]){"n"}, 1);
    for (int row = 0; row < 5000; row++)
        table_integer(table, 7);
    assert_int_equal(ftell(out), 2 * 5001);
    table_end(table);
    fclose(out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_round_before_they_choose_a_unit),
        cmocka_unit_test(figures_keep_to_their_width),
        cmocka_unit_test_setup(controls_are_spelled_out, use_utf8),
        cmocka_unit_test_setup(cuts_fall_between_characters, use_utf8),
        cmocka_unit_test(an_ascii_locale_gets_only_ascii),
        cmocka_unit_test(json_strings_are_valid_and_inert),
        cmocka_unit_test(csv_text_is_never_a_formula),
        cmocka_unit_test_setup(a_table_has_three_forms, use_utf8),
        cmocka_unit_test(an_aligned_table_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

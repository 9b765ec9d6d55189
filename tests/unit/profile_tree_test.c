#include "format/profile_tree.h"

#include <passtrace.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define MS(count) ((int64_t)((count)*1e6))
#define KB(count) ((int64_t)((count)*1024.0))
#define MB(count) KB((count)*1024.0)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    MAX_DEPTH = 8
};

/* A call of a pass. Calls come in the order in which they began. */
struct call {
    size_t depth;
    const char *name;
    int64_t time, alloc, top_heap;
    bool accumulates;
};

struct profile {
    const struct call *calls;
    size_t count;
    struct call total;
    int64_t first_top_heap;
};

static struct profile_cost cost_of(const struct call *call)
{
    struct profile_cost cost = profile_cost_unknown();
    cost.of[PROFILE_TIME] = call->time;
    cost.of[PROFILE_ALLOC] = call->alloc;
    cost.of[PROFILE_TOP_HEAP] = call->top_heap;
    return cost;
}

/* A name is the index of the first call that has it. */
static const char *name_text(const void *calls, uint32_t name, uint32_t *size)
{
    const char *text = ((const struct call *)calls)[name].name;
    *size = (uint32_t)strlen(text);
    return text;
}

static const char *print_and_release(struct profile_tree *tree, const struct profile *profile,
                                     unsigned columns)
{
    static char text[4096];
    text[0] = '\0';
    const struct profile_printing printing = {.out = fmemopen(text, sizeof text, "w"),
                                              .columns = columns,
                                              .total = cost_of(&profile->total),
                                              .first_top_heap = profile->first_top_heap,
                                              .name_text = name_text,
                                              .context = profile->calls};
    profile_tree_print(tree, &printing);
    assert_int_equal(fclose(printing.out), 0);
    profile_tree_release(tree);
    return text;
}

static const char *printed(const struct profile *profile, unsigned columns)
{
    struct profile_tree tree = {0};
    uint32_t parents[MAX_DEPTH] = {PROFILE_ROOT};
    for (size_t i = 0; i < profile->count; i++) {
        const struct call *call = &profile->calls[i];
        uint32_t name = 0;
        while (strcmp(profile->calls[name].name, call->name) != 0)
            name++;
        const struct profile_cost cost = cost_of(call);
        parents[call->depth + 1] =
            profile_tree_enter(&tree, parents[call->depth], name, call->accumulates);
        profile_tree_add(&tree, parents[call->depth + 1], &cost);
    }
    return print_and_release(&tree, profile, columns);
}

/* The text is what `ocamlopt -dprofile` 5.3 printed for a file, but for its last row. */
static void the_layout_is_ocamls(void **state)
{
    (void)state;
    const struct call calls[] = {
        {0, "shapes.ml", MS(13.2), MB(9.512), MB(1.622), false},
        {1, "typing", MS(5.1), MB(5.117), MB(0.935), false},
        {1, "generate", MS(8), MB(4.395), MB(0.687), false},
        {2, "compile_phrases", MS(2.4), MB(4.395), MB(0.687), false},
        {3, "selection", MS(1.4), MB(0.395), 0, false},
        {3, "spill", MS(0.4), MB(2), MB(0.5), false},
        {3, "linearize", MS(0.4), MB(2), MB(0.187), false},
        {2, "assemble", MS(4.2), 0, 0, false},
    };
    const struct profile profile = {calls, COUNT(calls), calls[0], MB(1.592)};
    assert_string_equal(printed(&profile, PASSTRACE_COLUMNS_ALL),
                        "0.013s 9.51MB 1.62MB 3.21MB shapes.ml\n"
                        "  0.005s 5.11MB 0.93MB 2.52MB typing\n"
                        "  0.008s 4.39MB 0.68MB 3.21MB generate\n"
                        "    0.002s 4.39MB 0.68MB 3.21MB compile_phrases\n"
                        "      0.001s 0.39MB ------ ------ selection\n"
                        "      ------ 2.00MB 0.50MB 3.02MB spill\n"
                        "      ------ 2.00MB 0.18MB 3.21MB linearize\n"
                        "    0.004s ------ ------ ------ assemble\n"
                        "    0.001s ------ ------ ------ other\n");
    assert_string_equal(printed(&profile, PASSTRACE_COLUMN_TIME), "0.013s shapes.ml\n"
                                                                  "  0.005s typing\n"
                                                                  "  0.008s generate\n"
                                                                  "    0.002s compile_phrases\n"
                                                                  "      0.001s selection\n"
                                                                  "    0.004s assemble\n"
                                                                  "    0.001s other\n");
    assert_string_equal(printed(&profile, 0), "");
}

/* As OCaml 5.3 prints it for an empty file. */
static void an_empty_column_is_one_dash_wide(void **state)
{
    (void)state;
    const struct profile profile = {.total = {.time = MS(5)}};
    assert_string_equal(printed(&profile, PASSTRACE_COLUMNS_ALL), "0.005s - - - other\n");
}

static void times_round_and_are_padded_with_zeros(void **state)
{
    (void)state;
    const struct call calls[] = {
        {0, "long", MS(12345.5), 0, 0, false},
        {0, "half", 500000, 0, 0, false},
        {0, "less", 499999, 100, 0, false},
        {0, "hidden", 499999, 0, 0, false},
    };
    const struct profile profile = {calls, COUNT(calls), {.time = MS(12349), .alloc = 100}, 0};
    assert_string_equal(printed(&profile, PASSTRACE_COLUMN_TIME | PASSTRACE_COLUMN_ALLOC),
                        "12.346s ---- long\n"
                        "00.001s ---- half\n"
                        "------- 100B less\n"
                        "00.002s ---- other\n");
}

static void sizes_share_a_unit_and_are_cut(void **state)
{
    (void)state;
    const struct call calls[] = {
        {0, "four digits", 0, MB(1023.9), 0, false}, {0, "three", 0, MB(123.99), 0, false},
        {0, "two", 0, MB(12.399), 0, false},         {0, "carry", 0, MB(9.9996), 0, false},
        {0, "least", 0, MB(0.0096), 0, false},       {0, "hidden", 0, MB(0.0094), 0, false},
    };
    assert_string_equal(
        printed(&(struct profile){.calls = calls, .count = COUNT(calls)}, PASSTRACE_COLUMN_ALLOC),
        "1023MB four digits\n"
        " 123MB three\n"
        "12.3MB two\n"
        "10.0MB carry\n"
        "0.01MB least\n");
    const struct call large[] = {{0, "a", 0, MB(1024), 0, false}, {0, "b", 0, MB(9), 0, false}};
    assert_string_equal(
        printed(&(struct profile){.calls = large, .count = 2}, PASSTRACE_COLUMN_ALLOC),
        "1.00GB a\n");
}

static void accumulating_reopens_the_latest_sibling(void **state)
{
    (void)state;
    const struct call calls[] = {
        {0, "a", MS(1), 0, 0, false}, {0, "a", MS(10), 0, 0, false}, {1, "b", MS(2), 0, 0, true},
        {0, "b", MS(7), 0, 0, true},  {0, "a", MS(20), 0, 0, true},  {1, "b", MS(3), 0, 0, true},
        {1, "b", MS(4), 0, 0, false},
    };
    const struct profile profile = {calls, COUNT(calls), {.time = MS(40)}, 0};
    assert_string_equal(printed(&profile, PASSTRACE_COLUMN_TIME), "0.001s a\n"
                                                                  "0.030s a\n"
                                                                  "  0.005s b\n"
                                                                  "  0.004s b\n"
                                                                  "  0.021s other\n"
                                                                  "0.007s b\n"
                                                                  "0.002s other\n");
}

/* As when the table is printed from inside a pass, or after a kill. */
static void an_open_pass_costs_at_least_what_its_children_did(void **state)
{
    (void)state;
    const struct call calls[] = {
        {0, "compile", -1, -1, -1, false},
        {1, "parse", MS(50), 300, 0, false},
        {1, "generate", -1, 500, -1, false},
        {2, "select", MS(7), 200, 0, false},
    };
    const struct profile profile = {calls, COUNT(calls), {.time = MS(60), .alloc = 900}, 0};
    assert_string_equal(printed(&profile, PASSTRACE_COLUMN_TIME | PASSTRACE_COLUMN_ALLOC),
                        "0.057s 800B compile (at least)\n"
                        "  0.050s 300B parse\n"
                        "  0.007s 500B generate (at least)\n"
                        "    0.007s 200B select\n"
                        "    ------ 300B other\n"
                        "0.003s 100B other\n");
}

static void background_work_stands_beside_its_pass(void **state)
{
    (void)state;
    const struct call calls[] = {{0, "file", MS(9), 0, 0, false}, {1, "\033x", MS(4), 0, 0, false}};
    struct profile_tree tree = {0};
    uint32_t row = PROFILE_ROOT;
    for (uint32_t i = 0; i < COUNT(calls); i++) {
        const struct profile_cost cost = cost_of(&calls[i]);
        row = profile_tree_enter(&tree, row, i, false);
        profile_tree_add(&tree, row, &cost);
    }
    struct profile_cost task = profile_cost_unknown();
    task.of[PROFILE_TASK_TIME] = MS(30);
    profile_tree_add(&tree, row, &task);
    profile_tree_add(&tree, row, &task);
    assert_string_equal(print_and_release(&tree, &(struct profile){.calls = calls},
                                          PASSTRACE_COLUMN_TIME | PASSTRACE_COLUMN_TASK_TIME),
                        "  time task-time pass\n"
                        "0.009s    0.060s file\n"
                        "0.004s    0.060s   \\x1bx\n"
                        "0.005s         -   other\n");
}

static void column_lists_are_parsed(void **state)
{
    (void)state;
    static const struct {
        const char *list;
        unsigned columns;
    } lists[] = {
        {"time,alloc,top-heap,abs-top-heap", PASSTRACE_COLUMNS_ALL},
        {"all", PASSTRACE_COLUMNS_ALL},
        {"full", PASSTRACE_COLUMNS_FULL},
        {"gc, idle", PASSTRACE_COLUMN_GC | PASSTRACE_COLUMN_IDLE},
        {"cpu,retained", PASSTRACE_COLUMN_CPU | PASSTRACE_COLUMN_RETAINED},
        {"user,task-cpu", PASSTRACE_COLUMN_USER | PASSTRACE_COLUMN_TASK_CPU},
        {"task-alloc", PASSTRACE_COLUMN_TASK_ALLOC},
        {"", 0},
    };
    unsigned columns = 0;
    for (size_t i = 0; i < COUNT(lists); i++) {
        assert_true(profile_columns_parse(lists[i].list, &columns));
        assert_int_equal(columns, lists[i].columns);
    }
    assert_false(profile_columns_parse("time,top", &columns));
    assert_false(profile_columns_parse("times", &columns));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_is_ocamls),
        cmocka_unit_test(an_empty_column_is_one_dash_wide),
        cmocka_unit_test(times_round_and_are_padded_with_zeros),
        cmocka_unit_test(sizes_share_a_unit_and_are_cut),
        cmocka_unit_test(accumulating_reopens_the_latest_sibling),
        cmocka_unit_test(an_open_pass_costs_at_least_what_its_children_did),
        cmocka_unit_test(background_work_stands_beside_its_pass),
        cmocka_unit_test(column_lists_are_parsed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

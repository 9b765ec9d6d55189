/* many_stacks COUNT allocate|print: that many distinct stacks among 2,000 functions, each of which
 * calls 4 others. It allocates at the end of each, or prints them as folded stacks with counts. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FUNCTIONS = 2000,
    CALLEES = 4,
    KEPT_BLOCKS = 4096,
};

/* The digits of `way` choose the callees; the last is a 1. */
typedef void function(uint32_t way);

static function *const functions[FUNCTIONS];
static void *volatile kept[KEPT_BLOCKS];
static uint32_t stack_number;

static uint32_t scramble(uint32_t number)
{
    return (uint32_t)((number + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static uint32_t callee_of(uint32_t caller, uint32_t way)
{
    return (scramble(caller) + way % CALLEES * 37) % FUNCTIONS;
}

/* A few are heavy. */
static uint32_t weight_of(uint32_t number)
{
    return 1 + 100000 / (1 + scramble(number) % 50000);
}

static inline __attribute__((always_inline)) void go_on(uint32_t caller, uint32_t way)
{
    if (way >= CALLEES) {
        functions[callee_of(caller, way)](way / CALLEES);
    } else {
        free(kept[stack_number % KEPT_BLOCKS]);
        kept[stack_number % KEPT_BLOCKS] = malloc(weight_of(stack_number));
    }
    __asm__ volatile(""); /* no tail call */
}

/* clang-format off */
#define TEN(EACH, n) EACH(n##0) EACH(n##1) EACH(n##2) EACH(n##3) EACH(n##4) \
                     EACH(n##5) EACH(n##6) EACH(n##7) EACH(n##8) EACH(n##9)
#define HUNDRED(EACH, n) TEN(EACH, n##0) TEN(EACH, n##1) TEN(EACH, n##2) TEN(EACH, n##3) \
    TEN(EACH, n##4) TEN(EACH, n##5) TEN(EACH, n##6) TEN(EACH, n##7) TEN(EACH, n##8) TEN(EACH, n##9)
#define THOUSAND(EACH, n) HUNDRED(EACH, n##0) HUNDRED(EACH, n##1) HUNDRED(EACH, n##2) \
    HUNDRED(EACH, n##3) HUNDRED(EACH, n##4) HUNDRED(EACH, n##5) HUNDRED(EACH, n##6) \
    HUNDRED(EACH, n##7) HUNDRED(EACH, n##8) HUNDRED(EACH, n##9)
#define DEFINE(n) static void step_##n(uint32_t way) { go_on((n) - 1000, way); }
#define NAME(n) step_##n,

THOUSAND(DEFINE, 1)
THOUSAND(DEFINE, 2)
static function *const functions[FUNCTIONS] = {THOUSAND(NAME, 1) THOUSAND(NAME, 2)};
/* clang-format on */

static void print_stack(uint32_t way)
{
    fputs("main;step_1000", stdout);
    for (uint32_t caller = 0; way >= CALLEES; way /= CALLEES) {
        caller = callee_of(caller, way);
        printf(";step_%u", 1000 + caller);
    }
    printf(" %u\n", weight_of(stack_number));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const uint32_t count = (uint32_t)strtoul(argv[1], NULL, 10);
    /* One digit more than they need, so that each stack has a frame that no other shares. */
    uint32_t first = CALLEES;
    while (first / CALLEES < count)
        first *= CALLEES;
    for (stack_number = 0; stack_number < count; stack_number++)
        (strcmp(argv[2], "print") == 0 ? print_stack : functions[0])(first + stack_number);
    return 0;
}

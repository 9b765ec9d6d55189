/* Allocates amounts that test_allocating_code.py knows. The argument is a number of rounds. */
#include <stdlib.h>

static void *volatile kept;

__attribute__((noinline)) static void churn(void)
{
    for (int round = 0; round < 1000; round++) {
        kept = malloc(100); /* churn's line */
        free(kept);
    }
}

__attribute__((noinline)) static void leak(void)
{
    for (int round = 0; round < 10; round++)
        kept = calloc(4, 50);
}

/* NOLINTNEXTLINE(misc-no-recursion): recursion must count once */
__attribute__((noinline)) static void descend(int depth)
{
    void *volatile block = malloc(1000);
    if (depth > 1)
        descend(depth - 1);
    free(block);
}

__attribute__((always_inline)) static inline void inlined(void)
{
    kept = malloc(7);
    free(kept);
}

__attribute__((noinline)) static void host(void)
{
    inlined();
    kept = NULL;
}

int main(int argc, char **argv)
{
    leak();
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--)
        churn();
    descend(5);
    host();
    return 0;
}

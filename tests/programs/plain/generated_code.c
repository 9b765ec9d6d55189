/* Calls malloc from two copies of a function in anonymous memory, a page apart, for 1,000 and for
 * 2,000 bytes. Prints its id and the first copy's address, and ends when its input does. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    APART = 4096,
    CODE_SIZE = 128, /* more than the function's */
};

typedef void caller(void *allocate(size_t), size_t size, void **block);

__attribute__((noinline, no_stack_protector, no_sanitize("address", "undefined"))) static void
call(void *allocate(size_t), size_t size, void **block)
{
    *block = allocate(size);
}

int main(void)
{
    const size_t size = (size_t)2 * APART;
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return 1;
    caller *volatile original = call;
    memcpy(code, (const void *)original, CODE_SIZE);
    memcpy(code + APART, (const void *)original, CODE_SIZE);
    __builtin___clear_cache(code, code + size);
    if (mprotect(code, size, PROT_READ | PROT_EXEC) != 0)
        return 1;
    for (size_t copy = 0; copy < 2; copy++) {
        void *block = NULL;
        ((caller *)(void *)(code + copy * APART))(malloc, 1000 * (copy + 1), &block);
        free(block);
    }
    printf("%d %ju\n", (int)getpid(), (uintmax_t)(uintptr_t)code);
    fflush(stdout);
    return getchar() != EOF;
}

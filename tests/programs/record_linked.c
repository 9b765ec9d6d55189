/* Has spans of its own, and leaves its allocations for the preload library to see. */
#include <passtrace.h>
#include <stdlib.h>

static void allocate(int count, size_t size)
{
    for (int i = 0; i < count; i++) {
        void *volatile block = malloc(size);
        free(block);
    }
}

int main(void)
{
    if (passtrace_start(NULL) != 0)
        return 1;
    {
        PASSTRACE_SCOPE("outer");
        allocate(3, 1000);
        PASSTRACE_SCOPE("inner");
        allocate(5, 64);
    }
    return passtrace_stop() != 0;
}

/* allocating PAIRS: allocates and frees blocks 40 calls deep, as in a compiler. Each
 * stack differs from the last in its innermost four frames. */
#include <stdint.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline))

enum {
    SHARED_FRAMES = 32,
    CHANGING_FRAMES = 3
};

static void *volatile kept;

static FRAME void branch(uint32_t path, int depth)
{
    if (depth == 0) {
        kept = malloc(16 + path % 64);
        free(kept);
    } else if (path % 2 == 0) {
        branch(path / 2, depth - 1);
        kept = NULL;
    } else {
        branch(path / 2, depth - 1);
        kept = (void *)1;
    }
}

static FRAME void repeat(uint32_t pairs)
{
    for (uint32_t i = 0; i < pairs; i++)
        branch(i, CHANGING_FRAMES);
}

static FRAME void descend(int depth, uint32_t pairs)
{
    if (depth == 0)
        repeat(pairs);
    else
        descend(depth - 1, pairs);
    kept = NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    descend(SHARED_FRAMES, (uint32_t)strtoul(argv[1], NULL, 10));
    return 0;
}

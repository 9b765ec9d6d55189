/* Calls the own functions of the allocator that it is built for. Each allocator's
 * blocks come to 1,023 bytes in ten, and all are freed. */
#include <stddef.h>
#include <stdlib.h>

#if defined JEMALLOC
void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
size_t xallocx(void *block, size_t size, size_t extra, int flags);
void dallocx(void *block, int flags);
void sdallocx(void *block, size_t size, int flags);

static void run(void)
{
    free(mallocx(1, 0));
    dallocx(malloc(2), 0);
    sdallocx(malloc(16), 16, 0);
    sdallocx(rallocx(rallocx(mallocx(32, 0), 64, 0), 128, 0), 128, 0);
    dallocx(realloc(mallocx(256, 0), 512), 0);
    void *block = mallocx(4, 0);
    if (xallocx(block, 8, 0, 0) != 8 || xallocx(block, 1 << 20, 0, 0) != 8)
        abort();
    free(block);
}
#elif defined TCMALLOC
void *tc_malloc(size_t size);
void *tc_calloc(size_t count, size_t size);
void *tc_realloc(void *block, size_t size);
void *tc_new(size_t size);
void *tc_newarray_aligned(size_t size, size_t alignment);
int tc_posix_memalign(void **block, size_t alignment, size_t size);
void tc_free(void *block);
void tc_free_sized(void *block, size_t size);
void tc_delete_sized(void *block, size_t size);
void tc_deletearray_aligned(void *block, size_t alignment);

static void run(void)
{
    free(tc_malloc(1));
    tc_free(malloc(2));
    tc_free_sized(malloc(4), 4);
    tc_free(tc_realloc(tc_realloc(tc_calloc(2, 4), 16), 32));
    tc_delete_sized(tc_new(64), 64);
    tc_deletearray_aligned(tc_newarray_aligned(128, 256), 256);
    void *block = NULL;
    if (tc_posix_memalign(&block, 64, 256) == 0)
        free(realloc(block, 512));
}
#elif defined MIMALLOC
void *mi_malloc(size_t size);
void *mi_zalloc_aligned(size_t size, size_t alignment);
void *mi_recalloc(void *block, size_t count, size_t size);
void *mi_new_n(size_t count, size_t size);
char *mi_strdup(const char *text);
void *mi_heap_get_default(void);
void *mi_heap_calloc(void *heap, size_t count, size_t size);
void *mi_heap_realloc_aligned(void *heap, void *block, size_t size, size_t alignment);
void mi_free(void *block);
void mi_free_size(void *block, size_t size);

static void run(void)
{
    free(mi_malloc(1));
    mi_free(malloc(2));
    mi_free(mi_strdup("abc"));
    mi_free_size(malloc(8), 8);
    mi_free(mi_recalloc(mi_zalloc_aligned(16, 16), 4, 8));
    mi_free(mi_new_n(8, 8));
    void *heap = mi_heap_get_default();
    free(realloc(mi_heap_realloc_aligned(heap, mi_heap_calloc(heap, 2, 64), 256, 64), 512));
}
#else
static void run(void)
{
}
#endif

int main(void)
{
    run();
    return 0;
}

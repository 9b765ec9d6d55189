#include "writer/preload/allocators/names.h"

#define ALLOCATES(size_at) .kind = CALL_ALLOCATES, .size = (size_at)
#define ALLOCATES_INTO .kind = CALL_ALLOCATES_INTO, .size = 3
#define RELEASES .kind = CALL_RELEASES, .block = 1
#define MOVES(block_at, size_at) .kind = CALL_MOVES, .block = (block_at), .size = (size_at)
#define MOVES_OR_RELEASES(block_at, size_at) \
    .kind = CALL_MOVES_OR_RELEASES, .block = (block_at), .size = (size_at)
#define NEW .kind = CALL_NEW, .size = 1

static const struct allocator_name c_names[] = {
    {"malloc", {ALLOCATES(1)}},
    {"calloc", {ALLOCATES(2), .count = 1}},
    {"memalign", {ALLOCATES(2)}},
    {"valloc", {ALLOCATES(1)}},
    {"posix_memalign", {ALLOCATES_INTO}},
    {"realloc", {MOVES(1, 2)}},
    {"free", {RELEASES}},
    {"aligned_alloc", {ALLOCATES(2)}},
    {"pvalloc", {ALLOCATES(1)}},
    {"reallocarray", {MOVES(1, 3), .count = 2}},
    {"reallocf", {MOVES_OR_RELEASES(1, 2)}},
    {"cfree", {RELEASES}},
    {.text = ""},
};

static const struct allocator_name cxx_names[] = {
    {"_Znwm", {NEW}},
    {"_Znam", {NEW}},
    {"_ZnwmRKSt9nothrow_t", {NEW}},
    {"_ZnamRKSt9nothrow_t", {NEW}},
    {"_ZnwmSt11align_val_t", {NEW, .alignment = 2}},
    {"_ZnamSt11align_val_t", {NEW, .alignment = 2}},
    {"_ZnwmSt11align_val_tRKSt9nothrow_t", {NEW, .alignment = 2}},
    {"_ZnamSt11align_val_tRKSt9nothrow_t", {NEW, .alignment = 2}},
    {"_ZdlPv", {RELEASES}},
    {"_ZdaPv", {RELEASES}},
    {"_ZdlPvm", {RELEASES}},
    {"_ZdaPvm", {RELEASES}},
    {"_ZdlPvRKSt9nothrow_t", {RELEASES}},
    {"_ZdaPvRKSt9nothrow_t", {RELEASES}},
    {"_ZdlPvSt11align_val_t", {RELEASES}},
    {"_ZdaPvSt11align_val_t", {RELEASES}},
    {"_ZdlPvmSt11align_val_t", {RELEASES}},
    {"_ZdaPvmSt11align_val_t", {RELEASES}},
    {"_ZdlPvSt11align_val_tRKSt9nothrow_t", {RELEASES}},
    {"_ZdaPvSt11align_val_tRKSt9nothrow_t", {RELEASES}},
    {.text = ""},
};

static const struct allocator_name sized_names[] = {
    {"free_sized", {RELEASES}},
    {"free_aligned_sized", {RELEASES}},
    {.text = ""},
};

static const struct allocator_name jemalloc_names[] = {
    {"mallocx", {ALLOCATES(1)}},
    {"rallocx", {MOVES(1, 2)}},
    {"xallocx", {.kind = CALL_RESIZES, .block = 1, .size = 2}},
    {"dallocx", {RELEASES}},
    {"sdallocx", {RELEASES}},
    {.text = ""},
};

static const struct allocator_name prefixed_jemalloc_names[] = {
    {"je_malloc", {ALLOCATES(1)}},
    {"je_calloc", {ALLOCATES(2), .count = 1}},
    {"je_memalign", {ALLOCATES(2)}},
    {"je_valloc", {ALLOCATES(1)}},
    {"je_posix_memalign", {ALLOCATES_INTO}},
    {"je_realloc", {MOVES(1, 2)}},
    {"je_free", {RELEASES}},
    {"je_aligned_alloc", {ALLOCATES(2)}},
    {"je_mallocx", {ALLOCATES(1)}},
    {"je_rallocx", {MOVES(1, 2)}},
    {"je_xallocx", {.kind = CALL_RESIZES, .block = 1, .size = 2}},
    {"je_dallocx", {RELEASES}},
    {"je_sdallocx", {RELEASES}},
    {"je_free_sized", {RELEASES}},
    {"je_free_aligned_sized", {RELEASES}},
    {.text = ""},
};

static const struct allocator_name tcmalloc_names[] = {
    {"tc_malloc", {ALLOCATES(1)}},
    {"tc_calloc", {ALLOCATES(2), .count = 1}},
    {"tc_memalign", {ALLOCATES(2)}},
    {"tc_valloc", {ALLOCATES(1)}},
    {"tc_posix_memalign", {ALLOCATES_INTO}},
    {"tc_realloc", {MOVES(1, 2)}},
    {"tc_free", {RELEASES}},
    {"tc_pvalloc", {ALLOCATES(1)}},
    {"tc_malloc_skip_new_handler", {ALLOCATES(1)}},
    {"tc_cfree", {RELEASES}},
    {"tc_free_sized", {RELEASES}},
    {"tc_new", {NEW}},
    {"tc_new_nothrow", {NEW}},
    {"tc_new_aligned", {NEW, .alignment = 2}},
    {"tc_new_aligned_nothrow", {NEW, .alignment = 2}},
    {"tc_newarray", {NEW}},
    {"tc_newarray_nothrow", {NEW}},
    {"tc_newarray_aligned", {NEW, .alignment = 2}},
    {"tc_newarray_aligned_nothrow", {NEW, .alignment = 2}},
    {"tc_delete", {RELEASES}},
    {"tc_delete_sized", {RELEASES}},
    {"tc_delete_nothrow", {RELEASES}},
    {"tc_delete_aligned", {RELEASES}},
    {"tc_delete_sized_aligned", {RELEASES}},
    {"tc_delete_aligned_nothrow", {RELEASES}},
    {"tc_deletearray", {RELEASES}},
    {"tc_deletearray_sized", {RELEASES}},
    {"tc_deletearray_nothrow", {RELEASES}},
    {"tc_deletearray_aligned", {RELEASES}},
    {"tc_deletearray_sized_aligned", {RELEASES}},
    {"tc_deletearray_aligned_nothrow", {RELEASES}},
    {.text = ""},
};

static const struct allocator_name mimalloc_names[] = {
    {"mi_malloc", {ALLOCATES(1)}},
    {"mi_calloc", {ALLOCATES(2), .count = 1}},
    {"mi_memalign", {ALLOCATES(2)}},
    {"mi_valloc", {ALLOCATES(1)}},
    {"mi_posix_memalign", {ALLOCATES_INTO}},
    {"mi_realloc", {MOVES(1, 2)}},
    {"mi_free", {RELEASES}},
    {"mi_pvalloc", {ALLOCATES(1)}},
    {"mi_aligned_alloc", {ALLOCATES(2)}},
    {"mi_zalloc_small", {ALLOCATES(1)}},
    {"mi_cfree", {RELEASES}},
    {"mi_free_size", {RELEASES}},
    {"mi_free_aligned", {RELEASES}},
    {"mi_free_size_aligned", {RELEASES}},
    {"mi_expand", {MOVES(1, 2)}},
    {"mi_reallocarray", {MOVES(1, 3), .count = 2}},
    {"mi_aligned_recalloc", {MOVES(1, 3), .count = 2}},
    {"mi_aligned_offset_recalloc", {MOVES(1, 3), .count = 2}},
    {"mi_new_realloc", {MOVES(1, 2)}},
    {"mi_new_reallocn", {MOVES(1, 3), .count = 2}},
    {"mi_new", {NEW}},
    {"mi_new_nothrow", {NEW}},
    {"mi_new_aligned", {NEW, .alignment = 2}},
    {"mi_new_aligned_nothrow", {NEW, .alignment = 2}},
    {"mi_new_n", {.kind = CALL_NEW, .size = 2, .count = 1}},
    {"mi_zalloc", {ALLOCATES(1)}},
    {"mi_rezalloc", {MOVES(1, 2)}},
    {"mi_recalloc", {MOVES(1, 3), .count = 2}},
    {"mi_malloc_aligned", {ALLOCATES(1)}},
    {"mi_calloc_aligned", {ALLOCATES(2), .count = 1}},
    {"mi_realloc_aligned", {MOVES(1, 2)}},
    {"mi_zalloc_aligned", {ALLOCATES(1)}},
    {"mi_rezalloc_aligned", {MOVES(1, 2)}},
    {"mi_recalloc_aligned", {MOVES(1, 3), .count = 2}},
    {"mi_malloc_aligned_at", {ALLOCATES(1)}},
    {"mi_calloc_aligned_at", {ALLOCATES(2), .count = 1}},
    {"mi_realloc_aligned_at", {MOVES(1, 2)}},
    {"mi_zalloc_aligned_at", {ALLOCATES(1)}},
    {"mi_rezalloc_aligned_at", {MOVES(1, 2)}},
    {"mi_recalloc_aligned_at", {MOVES(1, 3), .count = 2}},
    {"mi_malloc_small", {ALLOCATES(1)}},
    {"mi_mallocn", {ALLOCATES(2), .count = 1}},
    {"mi_reallocn", {MOVES(1, 3), .count = 2}},
    {"mi_reallocf", {MOVES_OR_RELEASES(1, 2)}},
    {"mi_strdup", {.kind = CALL_COPIES_TEXT}},
    {"mi_strndup", {.kind = CALL_COPIES_TEXT}},
    {"mi_heap_malloc", {ALLOCATES(2)}},
    {"mi_heap_calloc", {ALLOCATES(3), .count = 2}},
    {"mi_heap_realloc", {MOVES(2, 3)}},
    {"mi_heap_zalloc", {ALLOCATES(2)}},
    {"mi_heap_rezalloc", {MOVES(2, 3)}},
    {"mi_heap_recalloc", {MOVES(2, 4), .count = 3}},
    {"mi_heap_malloc_aligned", {ALLOCATES(2)}},
    {"mi_heap_calloc_aligned", {ALLOCATES(3), .count = 2}},
    {"mi_heap_realloc_aligned", {MOVES(2, 3)}},
    {"mi_heap_zalloc_aligned", {ALLOCATES(2)}},
    {"mi_heap_rezalloc_aligned", {MOVES(2, 3)}},
    {"mi_heap_recalloc_aligned", {MOVES(2, 4), .count = 3}},
    {"mi_heap_malloc_aligned_at", {ALLOCATES(2)}},
    {"mi_heap_calloc_aligned_at", {ALLOCATES(3), .count = 2}},
    {"mi_heap_realloc_aligned_at", {MOVES(2, 3)}},
    {"mi_heap_zalloc_aligned_at", {ALLOCATES(2)}},
    {"mi_heap_rezalloc_aligned_at", {MOVES(2, 3)}},
    {"mi_heap_malloc_small", {ALLOCATES(2)}},
    {"mi_heap_mallocn", {ALLOCATES(3), .count = 2}},
    {"mi_heap_reallocn", {MOVES(2, 4), .count = 3}},
    {"mi_heap_reallocf", {MOVES_OR_RELEASES(2, 3)}},
    {"mi_heap_strdup", {.kind = CALL_COPIES_TEXT}},
    {"mi_heap_strndup", {.kind = CALL_COPIES_TEXT}},
    {"mi_heap_destroy", {.kind = CALL_RELEASES_UNSEEN}},
    {"mi_reallocarr", {.kind = CALL_RELEASES_UNSEEN}},
    {.text = ""},
};

const struct allocator_name *allocator_names(enum allocator_family family)
{
    switch (family) {
    case FAMILY_C:
        return c_names;
    case FAMILY_CXX:
        return cxx_names;
    case FAMILY_SIZED:
        return sized_names;
    case FAMILY_JEMALLOC:
        return jemalloc_names;
    case FAMILY_PREFIXED_JEMALLOC:
        return prefixed_jemalloc_names;
    case FAMILY_TCMALLOC:
        return tcmalloc_names;
    default:
        return mimalloc_names;
    }
}

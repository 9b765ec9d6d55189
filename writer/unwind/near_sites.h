/* A busy thread's own copies of the return addresses that it met last. The code cache has them far
 * apart, among all that were ever met, where the processor's caches lose them. */
#ifndef WRITER_UNWIND_NEAR_SITES_H
#define WRITER_UNWIND_NEAR_SITES_H

#include "writer/unwind/code_cache.h"

#include <string.h>

enum {
    NEAR_SITES = 2048,
    WALKS_OF_A_BUSY_THREAD = 1 << 14, /* any other is spared the pages */
};

/* What a walk needs of a `struct code`. */
struct site {
    uint64_t pc;
    struct unwind_rule rule;
    uint32_t frame;
    bool is_ours;
};

/* Starts zeroed, with one site in use. */
struct near_sites {
    uint32_t mask;
    uint32_t walks;
    _Alignas(sizeof(struct site)) struct site sites[NEAR_SITES];
};

static inline void near_sites_count_walk(struct near_sites *near)
{
    if (++near->walks == WALKS_OF_A_BUSY_THREAD)
        near->mask = NEAR_SITES - 1;
}

static inline void near_sites_forget(struct near_sites *near)
{
    memset(near->sites, 0, (near->mask + 1) * sizeof near->sites[0]);
    near->mask = near->walks = 0;
}

/* Valid until the next call. NULL if the code cache has no entry and cannot make one. */
static inline const struct site *site_at(struct near_sites *near, uint64_t pc)
{
    struct site *site = &near->sites[code_hash(pc) & near->mask];
    if (__builtin_expect(site->pc == pc, 1))
        return site;
    const struct code *code = code_at(pc);
    if (code == NULL)
        return NULL;
    *site = (struct site){pc, code->rule, code->id, code->is_ours};
    return site;
}

#endif

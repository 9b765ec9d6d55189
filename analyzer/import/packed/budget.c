#include "analyzer/import/packed/budget.h"

#include "analyzer/base/stream.h"

#include <sys/param.h>

enum {
    ROOM_FOR_RINGS = 448 << 20, /* they are mostly zeros, so no ratio holds for them */
    MAX_GIB = 64,
    MAX_MEMBERS = 100000,
    MAX_DEPTH_OF_ARCHIVES = 4,
};

#define ADVICE "; if you trust it, unpack it yourself"

static bool is_within_limits(const struct budget *budget, struct error *error)
{
    const uint64_t bytes = MAX(budget->decompressed, budget->written);
    if (stream_expands_too_far(budget->position, bytes - MIN(bytes, ROOM_FOR_RINGS)))
        return error_set(error, "%s", stream_expansion_refusal);
    if (bytes > (uint64_t)MAX_GIB << 30)
        return error_set(error, "refused: it expands to more than %d GiB" ADVICE, MAX_GIB);
    if (budget->members > MAX_MEMBERS)
        return error_set(error, "refused: it has more than %d members" ADVICE, MAX_MEMBERS);
    return budget->depth < MAX_DEPTH_OF_ARCHIVES ||
           error_set(error, "refused: archives are nested more than %d deep" ADVICE,
                     MAX_DEPTH_OF_ARCHIVES);
}

bool budget_check(struct budget *budget, struct error *error)
{
    const struct load_options *options = budget->options;
    if (options->progress != NULL &&
        !options->progress(options->context, MIN(budget->position, budget->size), budget->size))
        budget->is_cancelled = true;
    if (budget->is_cancelled)
        return error_set(error, "cancelled");
    budget->is_spent |= !is_within_limits(budget, error);
    return !budget->is_spent;
}

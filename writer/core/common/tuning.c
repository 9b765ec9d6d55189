#include "writer/core/common/tuning.h"

#include "format/time_settings.h"
#include "writer/core/common/system.h"

bool tuning_allows(uint32_t setting, int64_t value)
{
    switch (setting) {
    case TUNING_PAUSED:
        return value == 0 || value == 1;
    case TUNING_ALLOC_MODE:
        return value >= ALLOC_OFF && value <= ALLOC_STACKS;
    case TUNING_SAMPLE_BYTES:
        return value >= 1 && value <= MAX_SAMPLE_BYTES;
    case TUNING_CPU_HZ:
        return value >= 0 && value <= MAX_CPU_HZ;
    case TUNING_SHORTEST_WAIT:
        return value == 0 || (value >= LEAST_WAIT_NS && value <= MOST_WAIT_NS);
    default:
        return false;
    }
}

static uint64_t seal_of(const struct tuning *tuning)
{
    return hash_bytes(1, tuning, sizeof *tuning);
}

uint64_t tuning_post(struct tuning_board *board, const struct tuning *tuning)
{
    const uint64_t seal = seal_of(tuning);
    for (int i = 0; i < TUNING_VALUE_COUNT; i++)
        atomic_store(&board->values[i], tuning->of[i]);
    atomic_store(&board->seal, seal);
    return seal;
}

bool tuning_read(const struct tuning_board *board, uint64_t seal, struct tuning *tuning)
{
    for (int i = 0; i < TUNING_VALUE_COUNT; i++)
        tuning->of[i] = atomic_load(&board->values[i]);
    return seal_of(tuning) == seal;
}

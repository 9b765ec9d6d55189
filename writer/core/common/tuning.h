/* The settings that can change while a process runs. The drain decides them and posts them in the
 * ring file, where the host looks for them as it goes. */
#ifndef WRITER_CORE_COMMON_TUNING_H
#define WRITER_CORE_COMMON_TUNING_H

#include "format/record.h"

#include <stdatomic.h>

enum {
    MAX_SAMPLE_BYTES = 1 << 30
};

struct tuning {
    int64_t of[TUNING_VALUE_COUNT];
};

/* Why a process cannot change a setting. */
enum tuning_bar {
    BAR_NONE,
    BAR_NO_PRELOAD,
    BAR_STARTED_OFF,
    BAR_SANITIZER,
    BAR_SAMPLER_GAVE_WAY,
    BAR_COUNT,
};

/* Sequentially consistent. The host posts first, before `has_started`; then only the drain does. */
struct tuning_board {
    _Atomic uint64_t seal; /* stored last; it fits neither torn values nor stray bytes */
    _Atomic int64_t values[TUNING_VALUE_COUNT];
    _Atomic uint64_t followed;                /* from the host: the seal that it acts on */
    _Atomic uint8_t bars[TUNING_VALUE_COUNT]; /* from the host: enum tuning_bar */
};

/* Whether `setting`, an enum tuning_value from TUNING_PAUSED on, can be set to that. */
bool tuning_allows(uint32_t setting, int64_t value);

/* Returns the seal. */
uint64_t tuning_post(struct tuning_board *board, const struct tuning *tuning);

/* False unless the board has the values of that seal. */
bool tuning_read(const struct tuning_board *board, uint64_t seal, struct tuning *tuning);

#endif

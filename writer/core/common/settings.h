/* A recording's settings, from the caller's options and the environment. */
#ifndef WRITER_CORE_COMMON_SETTINGS_H
#define WRITER_CORE_COMMON_SETTINGS_H

#include "format/record.h"
#include "writer/core/common/trigger_rules.h"
#include "writer/passtrace.h"

#include <limits.h>

enum {
    MAX_LABELS_SETTING = 4096,
    MIN_MAX_SIZE = 256 << 10,
    TRACES_PER_DIRECTORY = 4, /* whose budget is given, and not a trace's */
};

enum crash_setting {
    CRASHES_UNSET, /* on under the preload library */
    CRASHES_OFF,
    CRASHES_ON,
};

struct settings {
    uint64_t max_size;     /* 0: no limit */
    uint64_t dir_max_size; /* 0: no limit */
    bool blocks_when_full;
    bool monotonic_clock;
    bool starts_paused;
    uint64_t ring_words; /* 0: by the lane's number */
    uint64_t
        most_ring_words; /* for a collector's first such lane, unless 0: what the host can afford */
    unsigned process_flags;
    enum alloc_mode alloc_mode;
    char triggers[MAX_TRIGGER_TEXT];
    enum crash_setting crashes;
    char file[PATH_MAX];     /* absolute, with %p and %n still in it; empty: record nothing */
    char ring_dir[PATH_MAX]; /* empty: beside the trace */
    char labels[MAX_LABELS_SETTING];
};

/* 0, or -errno if a setting is malformed. `options` may be NULL. */
int settings_read(struct settings *settings, const passtrace_options *options);

/* A hash of the settings that say where files go, and which may be removed. */
uint64_t settings_place(const struct settings *settings);

/* Whether the sizes and the triggers are ones that settings_read() could have given. */
bool settings_are_sound(const struct settings *settings);

/* A variable's number, with an optional K, M or G for powers of 1024. It leaves a size that is set
 * already, or if the variable is not. False if it is malformed. */
bool settings_read_size(const char *name, uint64_t *size);

#endif

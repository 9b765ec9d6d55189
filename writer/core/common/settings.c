#include "writer/core/common/settings.h"

#include "format/quantity.h"
#include "format/ring.h"
#include "writer/core/common/path_pattern.h"
#include "writer/core/common/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Unset, empty, and anything in a setuid program are all NULL. */
static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}

bool settings_read_size(const char *name, uint64_t *size)
{
    const char *text = variable(name);
    return text == NULL || *size != 0 || quantity_size(text, size);
}

/* Sets `*is_second` if the variable is set, to one of two words. */
static bool read_choice(const char *name, const char *first, const char *second, bool *is_second)
{
    const char *text = variable(name);
    if (text == NULL)
        return true;
    *is_second = strcmp(text, second) == 0;
    return *is_second || strcmp(text, first) == 0;
}

static bool read_crashes(enum crash_setting *crashes)
{
    const char *text = variable("PASSTRACE_CRASHES");
    if (text == NULL)
        return true;
    *crashes = strcmp(text, "on") == 0 || strcmp(text, "1") == 0 ? CRASHES_ON : CRASHES_OFF;
    return *crashes == CRASHES_ON || strcmp(text, "off") == 0 || strcmp(text, "0") == 0;
}

/* Pairs of key=value, with commas between. */
static bool read_labels(char labels[MAX_LABELS_SETTING])
{
    const char *text = variable("PASSTRACE_LABELS");
    if (text == NULL)
        return true;
    for (const char *pair = text; pair != NULL; pair = strchr(pair, ',')) {
        pair += *pair == ',';
        if (*pair == '=' || pair[strcspn(pair, "=,")] != '=')
            return false;
    }
    return snprintf(labels, MAX_LABELS_SETTING, "%s", text) < MAX_LABELS_SETTING;
}

static bool read_triggers(char triggers[MAX_TRIGGER_TEXT])
{
    const char *text = variable("PASSTRACE_TRIGGER");
    return text == NULL || (trigger_rules_fault(text) == NULL &&
                            snprintf(triggers, MAX_TRIGGER_TEXT, "%s", text) < MAX_TRIGGER_TEXT);
}

static bool read_budgets(struct settings *settings, passtrace_options *given)
{
    if (!settings_read_size("PASSTRACE_MAX_SIZE", &given->max_size) ||
        !settings_read_size("PASSTRACE_DIR_MAX_SIZE", &given->dir_max_size))
        return false;
    settings->dir_max_size = given->dir_max_size;
    settings->max_size =
        given->max_size != 0 ? given->max_size : given->dir_max_size / TRACES_PER_DIRECTORY;
    return (given->max_size == 0 && given->dir_max_size == 0) || settings->max_size >= MIN_MAX_SIZE;
}

int settings_read(struct settings *settings, const passtrace_options *options)
{
    passtrace_options given = {0};
    if (options != NULL) {
        if (options->size < sizeof options->size)
            return -EINVAL;
        memcpy(&given, options, options->size < sizeof given ? options->size : sizeof given);
    }
    memset(settings, 0, offsetof(struct settings, file));
    settings->file[0] = settings->ring_dir[0] = settings->labels[0] = '\0';
    const char *file = given.file != NULL ? given.file : variable("PASSTRACE_FILE");
    if (file == NULL || *file == '\0')
        return 0;

    settings->blocks_when_full = given.on_full == PASSTRACE_ON_FULL_BLOCK;
    if (given.on_full < PASSTRACE_ON_FULL_DEFAULT || given.on_full > PASSTRACE_ON_FULL_BLOCK ||
        (given.on_full == PASSTRACE_ON_FULL_DEFAULT &&
         !read_choice("PASSTRACE_ON_FULL", "drop", "block", &settings->blocks_when_full)) ||
        !read_choice("PASSTRACE_PAUSED", "0", "1", &settings->starts_paused) ||
        !read_choice("PASSTRACE_CLOCK", "auto", "monotonic", &settings->monotonic_clock) ||
        !read_budgets(settings, &given) || !read_labels(settings->labels) ||
        !read_triggers(settings->triggers) || !read_crashes(&settings->crashes) ||
        !settings_read_size("PASSTRACE_RING_SIZE", &given.ring_size) ||
        given.ring_size > (uint64_t)RING_MAX_WORDS * 8)
        return -EINVAL;
    if (given.ring_size != 0) {
        settings->ring_words = RING_MIN_WORDS;
        while (settings->ring_words * 8 < given.ring_size)
            settings->ring_words *= 2;
    }
    const char *ring_dir = given.ring_dir != NULL ? given.ring_dir : variable("PASSTRACE_RING_DIR");
    if (ring_dir != NULL && realpath(ring_dir, settings->ring_dir) == NULL)
        return -errno;
    return path_pattern_set(settings->file, file);
}

static uint64_t hash_on(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

uint64_t settings_place(const struct settings *settings)
{
    return hash_on(hash_on(settings->dir_max_size, settings->file), settings->ring_dir);
}

bool settings_are_sound(const struct settings *settings)
{
    const uint64_t words = settings->ring_words;
    return (settings->max_size == 0 || settings->max_size >= MIN_MAX_SIZE) &&
           trigger_rules_fault(settings->triggers) == NULL &&
           (words == 0 ||
            (words >= RING_MIN_WORDS && words <= RING_MAX_WORDS && (words & (words - 1)) == 0));
}

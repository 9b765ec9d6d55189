#include "analyzer/collector/ctl_settings.h"

#include "format/quantity.h"
#include "format/time_settings.h"
#include "writer/core/common/trigger_rules.h"

#include <stdio.h>
#include <string.h>

static const char *const modes[] = {[ALLOC_OFF] = "off",
                                    [ALLOC_COUNTS] = "counts",
                                    [ALLOC_SAMPLED] = "sampled",
                                    [ALLOC_STACKS] = "stacks"};

static bool mode_parse(const char *text, uint64_t *mode)
{
    for (*mode = ALLOC_OFF; *mode <= ALLOC_STACKS; ++*mode) {
        if (strcmp(text, modes[*mode]) == 0)
            return true;
    }
    return false;
}

static const struct {
    const char *name;
    const char *takes;
    bool (*parse)(const char *text, uint64_t *value);
} settings[TUNING_VALUE_COUNT] = {
    [TUNING_ALLOC_MODE] = {"alloc", "off, counts, sampled or stacks", mode_parse},
    [TUNING_SAMPLE_BYTES] = {"sample-bytes", "a size from 1 to 1G, such as 64K", quantity_size},
    [TUNING_CPU_HZ] = {"cpu", CPU_SETTING, cpu_setting_parse},
    [TUNING_SHORTEST_WAIT] = {"waits", WAITS_SETTING, wait_setting_parse},
};

/* What follows "NAME=", or NULL. */
static const char *value_of(const char *word, const char *name)
{
    const size_t size = strlen(name);
    return strncmp(word, name, size) == 0 && word[size] == '=' ? word + size + 1 : NULL;
}

bool ctl_setting_parse(const char *word, struct ctl_request *request, struct error *error)
{
    for (enum tuning_value setting = TUNING_ALLOC_MODE; setting < TUNING_VALUE_COUNT; setting++) {
        const char *text = value_of(word, settings[setting].name);
        uint64_t value = 0;
        if (text == NULL)
            continue;
        if (!settings[setting].parse(text, &value) || !tuning_allows(setting, (int64_t)value))
            return error_set(error, "%s takes %s", settings[setting].name, settings[setting].takes);
        *request =
            (struct ctl_request){.verb = CTL_TUNE, .setting = setting, .value = (int64_t)value};
        return true;
    }
    const char *rules = value_of(word, "trigger");
    if (rules == NULL)
        return error_set(error,
                         "'%s' is not alloc=, sample-bytes=, cpu=, waits= or trigger=", word);
    *request = (struct ctl_request){.verb = CTL_SET_TRIGGERS};
    snprintf(request->text, sizeof request->text, "%s", rules);
    const char *fault = trigger_rules_fault(request->text);
    return fault == NULL || error_set(error, "trigger: %s", fault);
}

static void print_setting(FILE *out, const char *name, const char *takes)
{
    const int name_width = 13;
    fprintf(out, "  %s=%*s %s\n", name, name_width - (int)strlen(name), "", takes);
}

void ctl_settings_print_help(FILE *out)
{
    for (enum tuning_value setting = TUNING_ALLOC_MODE; setting < TUNING_VALUE_COUNT; setting++)
        print_setting(out, settings[setting].name, settings[setting].takes);
    print_setting(out, "trigger", "rules for snapshots, or off");
}

const char *ctl_setting_name(enum tuning_value setting)
{
    return settings[setting].name;
}

struct readable ctl_setting_value(enum tuning_value setting, int64_t value)
{
    struct readable words = {"off"};
    if (!tuning_allows(setting, value))
        return (struct readable){"-"};
    if (setting == TUNING_SAMPLE_BYTES)
        return readable_size(value);
    if (setting == TUNING_ALLOC_MODE)
        snprintf(words.text, sizeof words.text, "%s", modes[value]);
    else if (setting == TUNING_CPU_HZ && value != 0)
        snprintf(words.text, sizeof words.text, "%d Hz", (int)value);
    else if (value != 0)
        words = readable_duration(value);
    return words;
}

const char *ctl_bar_cause(enum tuning_value setting, int32_t bar)
{
    switch (bar) {
    case BAR_NO_PRELOAD:
        return "it records through the library alone, without the preload library";
    case BAR_STARTED_OFF:
        return setting == TUNING_CPU_HZ
                   ? "it started with cpu off, so its threads have no timers"
                   : "it started with alloc off, so its allocators were not hooked";
    case BAR_SANITIZER:
        return "it is built with a sanitizer";
    case BAR_SAMPLER_GAVE_WAY:
        return "the sampler has given way to the program's own signal handling or seccomp filter";
    default:
        return "its ring file has been written over";
    }
}

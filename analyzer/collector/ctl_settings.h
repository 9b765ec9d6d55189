/* The settings of `ctl set`, as people write and read them. */
#ifndef ANALYZER_COLLECTOR_CTL_SETTINGS_H
#define ANALYZER_COLLECTOR_CTL_SETTINGS_H

#include "analyzer/base/text/units.h"
#include "analyzer/collector/ctl_link.h"

#include <stdio.h>

/* From NAME=VALUE. */
bool ctl_setting_parse(const char *word, struct ctl_request *request, struct error *error);

/* A line for each NAME=. */
void ctl_settings_print_help(FILE *out);

/* Of a setting after TUNING_PAUSED. */
const char *ctl_setting_name(enum tuning_value setting);
struct readable ctl_setting_value(enum tuning_value setting, int64_t value);

/* Why the setting cannot be changed in a process. */
const char *ctl_bar_cause(enum tuning_value setting, int32_t bar);

#endif

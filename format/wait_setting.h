/* PASSTRACE_WAITS, which `record` checks and the preload library reads. */
#ifndef FORMAT_WAIT_SETTING_H
#define FORMAT_WAIT_SETTING_H

#include <stdbool.h>
#include <stdint.h>

#define WAITS_SETTING "off, or a duration from 1us to 1000s, such as 5ms"

/* The shortest wait to record, in nanoseconds, or 0 for off. False if it is malformed. */
bool wait_setting_parse(const char *text, uint64_t *shortest);

#endif

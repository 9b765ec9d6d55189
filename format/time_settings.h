/* The values of --cpu and --waits, which record and the preload library must read alike. */
#ifndef FORMAT_TIME_SETTINGS_H
#define FORMAT_TIME_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_CPU_HZ 10000
#define LEAST_WAIT_NS INT64_C(1000)
#define MOST_WAIT_NS INT64_C(1000000000000)

#define CPU_SETTING "off, or a number of samples a second from 1 to 10000"

/* 0 for off. False if it is malformed. */
bool cpu_setting_parse(const char *text, uint64_t *hz);

#define WAITS_SETTING "off, or a duration from 1us to 1000s, such as 5ms"

/* The shortest wait to record, in nanoseconds, or 0 for off. False if it is malformed. */
bool wait_setting_parse(const char *text, uint64_t *shortest);

#endif

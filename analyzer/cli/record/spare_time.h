/* A thread that works in turns, while a core is idle. It stands back by itself, and not by a low
 * priority: that cannot be raised again, and on a busy machine its end would be long in coming. */
#ifndef ANALYZER_CLI_RECORD_SPARE_TIME_H
#define ANALYZER_CLI_RECORD_SPARE_TIME_H

#include <stdbool.h>

struct spare_time;

/* `begin` is called once, however busy the cores are. Turns get rarer as time goes by, and
 * there are none under a CPU quota. NULL if there can be no thread, or if memory is too tightly
 * limited to spare any. */
struct spare_time *spare_time_start(void (*begin)(void *context),
                                    void (*turn)(void *context, struct spare_time *time),
                                    void *context);

/* Waits for the turn in hand. Takes NULL. */
void spare_time_stop(struct spare_time *time);

/* For a turn to ask between its steps. The first is cheap. The second also looks at the cores, and
 * once it is false, it stays so for the turn. */
bool spare_time_is_over(const struct spare_time *time);
bool spare_time_remains(struct spare_time *time);

#endif

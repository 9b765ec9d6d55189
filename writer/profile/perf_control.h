/* Switches `perf record --control fifo:CTL[,ACK]` on and off. */
#ifndef WRITER_PROFILE_PERF_CONTROL_H
#define WRITER_PROFILE_PERF_CONTROL_H

#include <stdbool.h>

/* Once. `setting` is "CTL[,ACK]", with or without "fifo:" before it. False if it is NULL or empty.
 */
bool perf_control_init(const char *setting);

/* perf is on while any caller wants it. Without a perf that listens, this does nothing. */
void perf_control_switch(bool on);

#endif

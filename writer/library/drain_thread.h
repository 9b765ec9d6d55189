/* The drain as a thread of the host, where there is no collector. It owns every descriptor. These
 * calls are for one thread at a time. */
#ifndef WRITER_LIBRARY_DRAIN_THREAD_H
#define WRITER_LIBRARY_DRAIN_THREAD_H

#include "writer/core/common/settings.h"

#include <pthread.h>

/* Returns once the files exist and are mapped as the recording's. 0 or -errno. */
int drain_thread_start(const struct settings *settings);

/* With REQUEST_SNAPSHOT: has the thread create the file, as path_pattern_create_file() does. */
void drain_thread_aim_snapshot(const char *pattern, char path[PATH_MAX]);

/* After REQUEST_STOP: returns once the thread has let go of the files. */
void drain_thread_await_close(void);

/* Then lets go of the thread. Unlike the wait, this is not safe in a signal handler. */
void drain_thread_join(void);

/* Returns once our threads have given up what the host has. For any thread, at any time. */
void drain_thread_follow_host(void);

/* Whether the last start failed because the kernel refused a thread, or descriptors of its own. */
bool drain_thread_was_refused(void);

/* Before the library's code goes away, with no thread of ours left. */
void drain_thread_unload(void);

#endif

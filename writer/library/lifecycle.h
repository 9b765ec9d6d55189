/* Starting and ending a recording: by call, at fork, at exit, and when the host's threads end. */
#ifndef WRITER_LIBRARY_LIFECYCLE_H
#define WRITER_LIBRARY_LIFECYCLE_H

#include "writer/core/common/settings.h"

int lifecycle_start(const passtrace_options *options);
int lifecycle_flush(void);
int lifecycle_stop(void);
int lifecycle_snapshot(const char *file);

/* The preload library's start. The program's own start then joins it, and its stop only flushes.
 * It tells the user of any failure but -EINVAL, a malformed setting. */
int lifecycle_start_preloaded(enum alloc_mode mode, unsigned process_flags);
bool lifecycle_is_preloaded(void);

/* Whether this process has a drain thread, which under record it has not. */
bool lifecycle_has_thread(void);

/* Makes that start, unless it was made. It comes at the first allocation or call, since other
 * libraries' constructors run before ours. Does nothing outside the preload library. */
void preload_start(void);

/* A stop, even of the preload library's recording. */
int lifecycle_end_recording(void);

/* What a thread's destructors do, for one that leaves without them. */
void lifecycle_thread_exits(void);

/* `status` is -1 if unknown. */
void lifecycle_exit(int status);
void lifecycle_unload(void);

/* Leaves word in the ring file of an ending that skips the clean stop. Safe in a signal handler. */
void lifecycle_note_ending(enum ending ending, int code);

/* Does that, and then also stops, so that no ring file is left, unless it has interrupted the
 * writer's own code. True if it stopped. Before an exec, which may fail, a collector is only
 * asked for a last look: it finds out the rest by itself. */
bool lifecycle_end_abruptly(enum ending ending, int code);

/* The preload library's, for a thread that ends: a cancelled one never returned from its call. */
void preload_end_wait(void);

/* The preload library's too: a thread is sampled from getting its lane until it or the recording
 * ends. */
void preload_thread_joins(void);
void preload_thread_leaves(void);
void preload_end_sampling(void);

#endif

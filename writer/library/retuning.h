/* The host's side of `passtrace ctl`: it acts on the tuning that the drain has posted, and keeps
 * passtrace_recording in step. A drain thread does that at once. Under a collector it falls to the
 * first thread that looks, which each does before an event that comes over a moment after its last.
 */
#ifndef WRITER_LIBRARY_RETUNING_H
#define WRITER_LIBRARY_RETUNING_H

#include "writer/core/common/settings.h"
#include "writer/core/common/tuning.h"

/* Whether there is a recording, paused or not, or will be one at a forked child's first event. */
bool recording_is_wanted(void);
void recording_set_wanted(bool is_wanted);

/* Takes the tuning from new settings. The preload library's later recordings keep the last one. */
void retuning_prepare(const struct settings *settings);

/* With the definitions' lock held, as a recording begins. */
void retuning_begin(void);

/* Safe in a signal handler. Keeps errno. */
void retuning_follow(void);

/* A child that is to start paused must still come to its first event. */
void retuning_forget_after_fork(void);

/* The sampler has stopped for good. */
void retuning_lose_sampler(void);

/* The preload library's: its settings as it started, why any of them cannot change, and a change.
 */
void preload_read_tuning(struct tuning *tuning);
enum tuning_bar preload_tuning_bar(enum tuning_value setting);
void preload_retune(const struct tuning *tuning);

/* Whether its sampler and its hooks of blocking calls both look at the board while paused. */
bool preload_keeps_watch(void);

#endif

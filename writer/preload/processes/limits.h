/* Calls that the recorder's presence would make fail, or that would make it crash. It gives way. */
#ifndef WRITER_PRELOAD_PROCESSES_LIMITS_H
#define WRITER_PRELOAD_PROCESSES_LIMITS_H

/* Before prctl. */
void limits_watch_prctl(long option, long value);

#endif

/* A process lives until its last thread ends, and that thread runs exit(). It must not be the
 * drain, which has none of the host's descriptors to flush stdout to. So when the thread that
 * started the recording ends, a keeper thread takes its place: it shares the host's descriptors,
 * and ends the recording once the host has no thread of its own left. */
#ifndef WRITER_LIBRARY_KEEPER_H
#define WRITER_LIBRARY_KEEPER_H

#include <stdbool.h>

/* `end_recording` is given the exit status, or -1. */
void keeper_start(void (*end_recording)(int status));

bool keeper_is_waiting(void);

/* The recording has ended. */
void keeper_dismiss(void);

/* After that: returns once no keeper runs the library's code. */
void keeper_wait(void);

/* The host has no thread left: the keeper is to end the recording, and with it the process. */
void keeper_take_over(void);

/* Returns once the keeper, if there is one, has followed the host's credentials. */
void keeper_follow_host(void);

#endif

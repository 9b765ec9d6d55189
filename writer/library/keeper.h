/* A process lives until its last thread ends, and that thread runs exit(). It must not be the
 * drain, which has none of the host's descriptors to flush stdout to. So when the thread that
 * started the recording ends, a keeper thread takes its place: it shares the host's descriptors,
 * and ends the recording once the host has no thread of its own left. */
#ifndef WRITER_KEEPER_H
#define WRITER_KEEPER_H

void keeper_start(void);

/* After the recording has ended: returns once no keeper runs the library's code. */
void keeper_wait(void);

/* For the drain thread, with a descriptor of /proc/self/stat. */
void keeper_check_host(int stat_descriptor);

#endif

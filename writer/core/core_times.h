/* What the kernel has counted of a thread: its time on a core, and waiting for one. A thread tells
 * its own as it ends; the drain reads those of the living. */
#ifndef WRITER_CORE_CORE_TIMES_H
#define WRITER_CORE_CORE_TIMES_H

/* A recording begins, with these enum process_flag. */
void core_times_begin(unsigned process_flags);

/* Keeps errno. */
void core_times_tell(void);

#endif

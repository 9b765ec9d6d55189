/* The kernel keeps ids and capabilities for each thread. Threads of ours follow the host's, so that
 * they keep nothing that it gave up, and so that the C library, which repeats setuid and its kin on
 * every thread and aborts if the results differ, gets the same result on them. */
#ifndef WRITER_LIBRARY_CREDENTIALS_H
#define WRITER_LIBRARY_CREDENTIALS_H

#include <stdbool.h>

/* Makes the calling thread one that follows, from now on at each setuid and the like. `process` is
 * its descriptor of /proc/self, or -1 if it can keep none. */
void credentials_enrol(int process);

/* For such a thread: follows now, unless a setuid may be under way and nobody asked. True if it had
 * to change. */
bool credentials_follow(bool is_asked);

/* Before the library's code goes away. */
void credentials_unload(void);

#endif

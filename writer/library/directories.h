/* The drain thread shares the host's root and working directory, until the host unshares them. */
#ifndef WRITER_LIBRARY_DIRECTORIES_H
#define WRITER_LIBRARY_DIRECTORIES_H

/* Leaves those that the host has left since, so that they can be unmounted. `process` is a
 * descriptor of /proc/self, and `refuge` one of a directory that is held anyway. */
void directories_follow(int process, int refuge);

#endif

/* The few system services that the writer needs. None of them allocates. */
#ifndef WRITER_SYSTEM_H
#define WRITER_SYSTEM_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* A counter to sleep on until it changes. Safe in a signal handler, unlike a condition variable. */
struct bell {
    _Atomic uint32_t rings;
    _Atomic uint32_t sleepers;
};

/* Read the count, test the condition, then wait with that count: no ring is missed. */
uint32_t bell_count(struct bell *bell);
void bell_wait(struct bell *bell, uint32_t count, int64_t timeout_ns);
void bell_ring(struct bell *bell);

/* Leaves those that the thread's own code raises, which would end the process if blocked. */
void block_outside_signals(sigset_t *before);

/* Starts a thread that takes none of the host's signals. 0 or -errno. */
int start_quiet_thread(pthread_t *thread, void *(*run)(void *));

bool thread_is_gone(pid_t tid);

/* Gives the calling thread a descriptor table of its own, empty. 0 or -errno. */
int leave_host_descriptors(void);

/* Terminated, cut to fit, and empty if unreadable. Returns the length. */
size_t read_text_file(int directory, const char *path, char *text, size_t capacity);
size_t read_text(int descriptor, char *text, size_t capacity);

/* Does nothing if the name has since gone to another file. */
void unlink_if_same(int directory, const char *name, int descriptor);

/* 0 or -errno. */
int write_all_at(int descriptor, const void *bytes, size_t size, uint64_t offset);

#endif

/* Runs a seccomp filter's program on a system call of which only a part is known. */
#ifndef WRITER_PRELOAD_SECCOMP_FILTER_H
#define WRITER_PRELOAD_SECCOMP_FILTER_H

#include "writer/preload/seccomp/own_calls.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

/* The kernel refuses a program that does not. */
bool filter_stays_in_bounds(const struct sock_fprog *program);

/* Whatever the unknown arguments are. False when in doubt. The program must stay in bounds. */
bool filter_allows(const struct sock_fprog *program, const struct own_call *call);

#endif

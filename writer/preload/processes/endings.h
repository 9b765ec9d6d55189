/* A process that ends without its destructors says so, or it would look as if it had been killed.
 */
#ifndef WRITER_PRELOAD_PROCESSES_ENDINGS_H
#define WRITER_PRELOAD_PROCESSES_ENDINGS_H

/* Before the exit_group and exit system calls. */
void endings_process_exits(int status);
void endings_thread_exits(int status);

#endif

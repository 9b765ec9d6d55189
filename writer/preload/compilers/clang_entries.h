/* The entries that are open in LLVM's profiler, read from its memory. LLVM writes its profile only
 * at the end, so until then the file holds these, for a clang that is killed or crashes. */
#ifndef WRITER_PRELOAD_COMPILERS_CLANG_ENTRIES_H
#define WRITER_PRELOAD_COMPILERS_CLANG_ENTRIES_H

#define OUTERMOST_ENTRY "ExecuteCompiler"

/* On the profiler's thread. If the profiler is not laid out as we
 * know it, the file says that nothing is open. `path` must last. */
void clang_entries_watch(const void *profiler, const char *path);
void clang_entries_stop(void);

/* For the handler of a crash. Does nothing on another thread. */
void clang_entries_save_last(void *unused);

#endif

/* Whether the preload library will get into a program, told from its file before it is started.
 * Nothing here allocates, blocks or is a cancellation point; errno is not kept. */
#ifndef FORMAT_PROGRAM_FILE_H
#define FORMAT_PROGRAM_FILE_H

#include "format/notice.h"

#define PRELOAD_NAME "libpasstrace-preload.so"

struct program_outlook {
    bool runs;            /* the kernel is likely to execute it */
    bool is_unrecordable; /* for `cause` */
    bool rejects_preload; /* its loader would complain of the library, or fail on it */
    enum notice_cause cause;
};

/* The arguments are execveat's. A script is judged by its interpreter. */
struct program_outlook program_inspect(int directory, const char *path, int flags);

/* Of the file that execvp would choose. */
struct program_outlook program_inspect_on_path(const char *file);

#endif

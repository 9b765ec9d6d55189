/* Telling the user of a program that is not recorded, or not wholly. */
#ifndef WRITER_CORE_NOTICES_H
#define WRITER_CORE_NOTICES_H

#include "format/notice.h"

/* Puts the notice in this process's trace, else hands it to record, else prints it if it is of
 * this program. `subject` is the path or name of a program or a library; NULL for this program.
 * Keeps errno, and is safe in a child of vfork. */
void notices_tell(enum notice_cause cause, const char *subject, int32_t pid, int error);

/* One line on standard error, unless PASSTRACE_QUIET is set. Only for the preload library, which
 * has no caller to return an error to. */
void notices_print(const char *text);

/* As the program starts: only the standard error that it has now is printed to. */
void notices_note_output(void);

#endif

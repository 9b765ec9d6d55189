/* How a process ended, in the words of the `process` view and in words for people. */
#ifndef ANALYZER_QUERY_ENDING_H
#define ANALYZER_QUERY_ENDING_H

#include "format/record.h"

const char *ending_word(enum ending ending);
enum ending ending_from_word(const char *word);

/* True if the process did not close its recording, so that its open spans tell what it was doing.
 */
bool ending_is_abrupt(enum ending ending);

struct ending_phrase {
    char text[64];
};

/* Follows a process's name: "exited with status 1", "was killed by SIGKILL".
 * `code` is the exit status or the signal, and negative if unknown. */
struct ending_phrase ending_describe(enum ending ending, int64_t code);

#endif

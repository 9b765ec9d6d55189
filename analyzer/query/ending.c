#include "analyzer/query/ending.h"

#include "analyzer/base/array.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *word;
    const char *phrase;
} endings[] = {
    [ENDING_UNKNOWN] = {"unknown", "left a trace that is cut short"},
    [ENDING_STOPPED] = {"stopped", "stopped recording"},
    [ENDING_EXITED] = {"exited", "exited"},
    [ENDING_EXECUTED] = {"executed", "became another program"},
    [ENDING_DIED] = {"died", "died"},
    [ENDING_RUNNING] = {"running", "was still running"},
};

static enum ending known(enum ending ending)
{
    return (size_t)ending < COUNT_OF(endings) ? ending : ENDING_UNKNOWN;
}

const char *ending_word(enum ending ending)
{
    return endings[known(ending)].word;
}

enum ending ending_from_word(const char *word)
{
    for (size_t i = 0; word && i < COUNT_OF(endings); i++)
        if (strcmp(word, endings[i].word) == 0)
            return (enum ending)i;
    return ENDING_UNKNOWN;
}

bool ending_is_abrupt(enum ending ending)
{
    return ending == ENDING_DIED || ending == ENDING_RUNNING || ending == ENDING_UNKNOWN;
}

struct ending_phrase ending_describe(enum ending ending, int64_t code)
{
    struct ending_phrase phrase;
    const char *signal_name = code > 0 && code < NSIG ? sigabbrev_np((int)code) : NULL;
    if (ending == ENDING_EXITED && code >= 0)
        snprintf(phrase.text, sizeof phrase.text, "exited with status %" PRId64, code);
    else if (ending == ENDING_DIED && signal_name)
        snprintf(phrase.text, sizeof phrase.text, "was killed by SIG%s", signal_name);
    else if (ending == ENDING_DIED && code > 0)
        snprintf(phrase.text, sizeof phrase.text, "was killed by signal %" PRId64, code);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s", endings[known(ending)].phrase);
    return phrase;
}

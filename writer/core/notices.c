#include "writer/core/notices.h"

#include "writer/core/collector_link.h"
#include "writer/core/definitions.h"
#include "writer/core/facts.h"
#include "writer/core/recording.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void notices_print(const char *text)
{
    const char *quiet = secure_getenv("PASSTRACE_QUIET");
    if (quiet != NULL && *quiet != '\0' && strcmp(quiet, "0") != 0)
        return;
    char line[NOTICE_TEXT_SIZE + 16];
    char *end = stpcpy(line, "passtrace: ");
    /* A program's name may hold anything. */
    for (size_t i = 0; text[i] != '\0' && i < NOTICE_TEXT_SIZE; i++)
        *end++ = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
    *end++ = '\n';
    (void)!write(STDERR_FILENO, line, (size_t)(end - line));
}

static bool put_in_trace(const struct notice *notice)
{
    int64_t values[NOTICE_VALUE_COUNT];
    const struct record record = notice_record(notice, values);
    if (current_generation() == 0 || !definitions_lock())
        return false;
    const bool is_put = definitions_append(&record);
    definitions_unlock();
    return is_put;
}

void notices_tell(enum notice_cause cause, const char *subject, int32_t pid, int error)
{
    const int saved_errno = errno;
    const bool was_inside = inside_writer;
    inside_writer = true;
    const struct notice notice =
        notice_make(cause, subject != NULL ? subject : facts_program(), pid, error);
    if (!put_in_trace(&notice) && collector_notice(&notice) != 0 && subject == NULL) {
        char text[NOTICE_TEXT_SIZE];
        notices_describe(&notice, 1, cause, text);
        notices_print(text);
    }
    inside_writer = was_inside;
    errno = saved_errno;
}

#include "writer/core/notices.h"

#include "writer/core/collector_link.h"
#include "writer/core/definitions.h"
#include "writer/core/facts.h"
#include "writer/core/recording.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat first_output;
static bool knows_output;

void notices_note_output(void)
{
    knows_output = fstat(STDERR_FILENO, &first_output) == 0;
}

/* The host may have put a file of its own there. A write must not end it with SIGPIPE, nor wait. */
static bool may_write(void)
{
    struct stat now;
    struct pollfd output = {STDERR_FILENO, POLLOUT, 0};
    return knows_output && fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_output.st_dev &&
           now.st_ino == first_output.st_ino && poll(&output, 1, 0) == 1 &&
           output.revents == POLLOUT;
}

void notices_print(const char *text)
{
    const char *quiet = secure_getenv("PASSTRACE_QUIET");
    if ((quiet != NULL && *quiet != '\0' && strcmp(quiet, "0") != 0) || !may_write())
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
    recording_has_news();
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

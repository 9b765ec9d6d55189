#include "analyzer/cli/record/summary.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/frontend/command.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    LOADER_FAILURE = 127 /* the exit status of ld.so */
};

/* Whether a terminal gets the text as it is, with nothing spelled out. */
static bool is_printable(const char *text)
{
    const size_t columns = text_width(text);
    char *shown = memory_zeroed(TEXT_FIT_SIZE(columns), 1);
    text_fit(shown, TEXT_FIT_SIZE(columns), text, columns);
    const bool same = strcmp(shown, text) == 0;
    free(shown);
    return same;
}

/* One word for a shell, that is also inert on a terminal. The caller frees it. */
static char *shell_quote(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";
    if (word[strspn(word, plain)] == '\0')
        return memory_format("%s", word);

    const bool printable = is_printable(word);
    char *quoted = memory_zeroed(strlen(word) + 1, sizeof "\\000");
    char *end = stpcpy(quoted, printable ? "'" : "$'");
    for (; *word; word++) {
        if (printable && *word == '\'')
            end = stpcpy(end, "'\\''");
        else if (printable || strchr(plain, *word))
            *end++ = *word;
        else
            end += snprintf(end, sizeof "\\000", "\\%03o", (unsigned char)*word);
    }
    *end = '\'';
    return quoted;
}

static void suggest(const char *purpose, const char *command, const char *directory)
{
    char *operand = memory_format("%s%s", directory[0] == '-' ? "./" : "", directory);
    char *quoted = shell_quote(operand);
    char *self = shell_quote(program_invocation_name);
    command_say("%-10s %s %s %s", purpose, self, command, quoted);
    free(self);
    free(quoted);
    free(operand);
}

void record_suggest_reading(const char *directory, bool is_build)
{
    suggest("to read:", is_build ? "report --build" : "report", directory);
    suggest("to browse:", "tui", directory);
}

void record_suggest_comparing(const char *directory)
{
    suggest("to compare:", "diff OLD", directory);
}

bool record_summarize(struct record_directory *directory, const struct child *child,
                      const char *program, const struct record_findings *findings)
{
    int64_t traces = 0;
    int64_t snapshots = 0;
    int64_t bytes = 0;
    enum record_file kind;
    for (const char *name; (name = record_directory_next(directory, &kind));) {
        struct stat status;
        if (kind == RECORD_FILE_RING || fstatat(dirfd(directory->stream), name, &status, 0) != 0)
            continue;
        traces += kind == RECORD_FILE_TRACE;
        snapshots += kind == RECORD_FILE_SNAPSHOT;
        bytes += status.st_size;
    }

    if (WIFSIGNALED(child->wait_status)) {
        const int number = WTERMSIG(child->wait_status);
        command_say("%s died of signal %d (%s)", program, number, strsignal(number));
    }
    if (child->left_processes)
        command_say("%s left processes running; they go on recording into %s", program,
                    directory->name);

    const struct notice *own =
        traces == 0 && findings->notices.count == 1 && findings->notices.items[0].pid == child->pid
            ? findings->notices.items
            : NULL;
    if (!own)
        record_findings_say(findings);
    struct stat status;
    if (fstat(dirfd(directory->stream), &status) == 0 && status.st_nlink == 0) {
        command_say("%s: was removed while %s ran, with the traces in it", directory->name,
                    program);
    } else if (own) {
        const struct notice_kind *kind_of_notice = &notice_kinds[own->cause];
        command_say("%s: nothing was recorded: %s%s%s; %s", program, kind_of_notice->reason,
                    own->error ? ": " : "", own->error ? strerror(own->error) : "",
                    notice_remedy((enum notice_cause)own->cause, own->error));
    } else if (traces == 0 && WIFEXITED(child->wait_status) &&
               WEXITSTATUS(child->wait_status) == LOADER_FAILURE) {
        command_say("%s: nothing was recorded: it exited with status %d, as when a shared library "
                    "is not found",
                    program, LOADER_FAILURE);
    } else if (traces == 0) {
        command_say("%s: nothing was recorded%s", program,
                    findings->notices.count > 0 ? ""
                                                : ": it ended before the preload library began, or "
                                                  "a PASSTRACE_ variable is malformed");
    } else if (snapshots > 0) {
        command_say("wrote %" PRId64 " trace%s and %" PRId64 " snapshot%s (%s) to %s", traces,
                    plural(traces), snapshots, plural(snapshots), readable_size(bytes).text,
                    directory->name);
    } else {
        command_say("wrote %" PRId64 " trace%s (%s) to %s", traces, plural(traces),
                    readable_size(bytes).text, directory->name);
    }
    return traces > 0;
}

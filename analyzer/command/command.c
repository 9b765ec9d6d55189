#include "analyzer/command/command.h"

#include "analyzer/text/safe.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void command_vsay(const char *format, va_list arguments)
{
    char message[2 * sizeof(struct error)];
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    fputs("passtrace: ", stderr);
    text_print(stderr, message);
    fputc('\n', stderr);
}

void command_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    command_vsay(format, arguments);
    va_end(arguments);
}

int command_fail(const struct error *error)
{
    command_say("%s", error->message);
    return EXIT_UNUSABLE;
}

int command_finish(int status)
{
    const bool flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout))
        return status;
    command_say("cannot write to standard output: %s", flushed ? "write error" : strerror(errno));
    return EXIT_UNUSABLE;
}

char *path_beside_executable(const char *relative, struct error *error)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable)) {
        error_set(error, "/proc/self/exe: cannot find this program's directory: %s",
                  strerror(errno));
        return NULL;
    }
    char *path;
    const int directory_size = (int)(strrchr(executable, '/') - executable);
    if (asprintf(&path, "%.*s/%s", directory_size, executable, relative) < 0) {
        error_set(error, "out of memory");
        return NULL;
    }
    return path;
}

#include "analyzer/frontend/command.h"

#include "analyzer/base/text/safe.h"

#include <errno.h>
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

/* A failed flush drops the bytes, so a later one could not tell why. */
static int write_error;

bool command_flush(void)
{
    if (fflush(stdout) != 0)
        write_error = errno;
    return !ferror(stdout);
}

int command_finish(int status)
{
    if (command_flush())
        return status;
    command_say("cannot write to standard output: %s",
                write_error != 0 ? strerror(write_error) : "write error");
    return EXIT_UNUSABLE;
}
